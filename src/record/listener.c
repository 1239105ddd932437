#include "record/listener.h"

#include "base/containers.h"
#include "ptrace/namespaces.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/random.h>
#include <unistd.h>

/* An agent speaks as soon as it has connected, so more than this are strangers. */
enum { MAX_SILENT_CONNECTIONS = 256, MAX_ACCEPTED_AT_ONCE = 4096 };

static void watch(const struct listener *listener, int descriptor)
{
    epoll_ctl(listener->poller, EPOLL_CTL_ADD, descriptor,
              &(struct epoll_event){.events = EPOLLIN});
}

static int open_socket(void *key)
{
    int opened = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    struct sockaddr_un address;
    if (opened < 0 ||
        (bind(opened, (struct sockaddr *)&address, message_address(&address, key)) == 0 &&
         listen(opened, MAX_ACCEPTED_AT_ONCE) == 0))
        return opened;
    close(opened);
    return -1;
}

bool listener_open(struct listener *out, int poller, pid_t beside, struct error *err)
{
    *out = (struct listener){.poller = poller, .socket = -1};
    bool is_apart = beside && !namespaces_share_sockets(beside);
    if (getrandom(&out->key, sizeof out->key, 0) == sizeof out->key)
        out->socket = is_apart ? namespaces_open_within(beside, open_socket, &out->key)
                               : open_socket(&out->key);
    if (out->socket < 0 && is_apart)
        return error_set(err,
                         "cannot attach to %d: gcblame may not enter its network namespace (%s); "
                         "run gcblame as root",
                         beside, strerror(errno));
    if (out->socket < 0)
        return error_set(err, "cannot open a local socket for the agent: %s", strerror(errno));
    watch(out, out->socket);
    return true;
}

void listener_close(struct listener *listener)
{
    arreach (connection, listener->connections)
        close(*connection);
    arrfree(listener->connections);
    if (listener->socket >= 0)
        close(listener->socket);
}

/* The agent cannot: strerror takes locks, and the threads that hold them may be stopped. */
static void spell_out_error(struct message *message)
{
    size_t length = strlen(message->text);
    if (message->error)
        snprintf(message->text + length, sizeof message->text - length, ": %s",
                 strerror((int)message->error));
}

/* Returns false if the connection has said nothing yet. */
static bool serve_connection(const struct listener *listener, int connection,
                             void (*handle)(void *, const struct received *), void *context)
{
    struct received received = {.connection = connection};
    struct message *message = &received.message;
    enum receipt receipt =
        message_receive(connection, message, sizeof *message, &received.descriptor);
    if (receipt != RECEIVED)
        return receipt == RECEIVED_NEVER;
    struct ucred peer;
    socklen_t peer_bytes = sizeof peer;
    if (message->secret == listener->key.secret &&
        getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &peer_bytes) == 0) {
        received.pid = peer.pid;
        message->program[sizeof message->program - 1] = '\0';
        message->text[sizeof message->text - 1] = '\0';
        spell_out_error(message);
        handle(context, &received);
    }
    if (received.descriptor >= 0)
        close(received.descriptor);
    return true;
}

void listener_serve(struct listener *listener,
                    void (*handle)(void *context, const struct received *received), void *context)
{
    /* An agent sends before it connects again, so accepting first keeps its messages in order. */
    for (int accepted = 0, connection; accepted < MAX_ACCEPTED_AT_ONCE; accepted++) {
        if ((connection = accept4(listener->socket, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK)) < 0)
            break;
        watch(listener, connection);
        arrput(listener->connections, connection);
    }
    int *silent = NULL;
    arreach (connection, listener->connections) {
        if (serve_connection(listener, *connection, handle, context) ||
            arrlen(silent) == MAX_SILENT_CONNECTIONS)
            close(*connection);
        else
            arrput(silent, *connection);
    }
    arrfree(listener->connections);
    listener->connections = silent;
}
