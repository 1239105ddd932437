#include "record/tap.h"

#include "wire/message.h"

#include <errno.h>
#include <poll.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { BACKLOG = 16 };

/* Containers that share a network each have pids of their own. */
socklen_t tap_address(struct sockaddr_un *out, pid_t pid)
{
    struct stat pids = {0};
    stat("/proc/self/ns/pid", &pids);
    *out = (struct sockaddr_un){.sun_family = AF_UNIX};
    int length = snprintf(out->sun_path + 1, sizeof out->sun_path - 1, "gcblame-serve-%lu-%d",
                          pids.st_ino, pid);
    return (socklen_t)offsetof(struct sockaddr_un, sun_path) + 1 + (socklen_t)length;
}

bool tap_open(struct tap *tap, pid_t pid, struct error *err)
{
    struct sockaddr_un address;
    tap->socket = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (tap->socket >= 0 &&
        bind(tap->socket, (struct sockaddr *)&address, tap_address(&address, pid)) == 0 &&
        listen(tap->socket, BACKLOG) == 0)
        return true;
    error_set(err, "cannot open a local socket: %s", strerror(errno));
    tap_close(tap);
    return false;
}

static void part_with_client(struct tap *tap)
{
    if (tap->client >= 0)
        close(tap->client);
    tap->client = -1;
    tap->has_request = false;
}

void tap_close(struct tap *tap)
{
    part_with_client(tap);
    if (tap->socket >= 0)
        close(tap->socket);
    tap->socket = -1;
}

void tap_answer(struct tap *tap, struct tap_reply reply, int profile)
{
    message_send(tap->client, &reply, sizeof reply, profile);
    if (reply.answer != TAP_BEGUN)
        part_with_client(tap);
}

static void accept_clients(struct tap *tap)
{
    for (int accepted = 0, client;
         accepted < BACKLOG &&
         (client = accept4(tap->socket, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK)) >= 0;
         accepted++) {
        struct ucred peer;
        bool is_allowed =
            getsockopt(client, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) == 0 &&
            (peer.uid == 0 || peer.uid == geteuid());
        if (is_allowed && tap->client < 0) {
            tap->client = client;
            continue;
        }
        struct tap_reply reply = {.answer = TAP_REFUSED};
        snprintf(reply.text, sizeof reply.text, "%s",
                 is_allowed ? "it is making another recording; try again when that has ended"
                            : "it records only for its own user and root; run gcblame with sudo");
        message_send(client, &reply, sizeof reply, -1);
        close(client);
    }
}

bool tap_hears_request(struct tap *tap)
{
    if (tap->socket >= 0)
        accept_clients(tap);
    if (tap->client < 0 || tap->has_request)
        return false;
    int descriptor;
    enum receipt receipt =
        message_receive(tap->client, &tap->request, sizeof tap->request, &descriptor);
    if (descriptor >= 0)
        close(descriptor);
    tap->has_request = receipt == RECEIVED && strncmp(tap->request.version, GCBLAME_VERSION,
                                                      sizeof tap->request.version) == 0;
    if (!tap->has_request && receipt != RECEIVED_NOT_YET)
        tap_answer(tap,
                   (struct tap_reply){TAP_REFUSED, .text = "it is version " GCBLAME_VERSION
                                                           "; use that version"},
                   -1);
    return tap->has_request;
}

bool tap_is_asked_to_end(const struct tap *tap)
{
    return poll(&(struct pollfd){.fd = tap->client, .events = POLLIN | POLLRDHUP}, 1, 0) > 0;
}
