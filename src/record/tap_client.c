#include "record/tap.h"

#include "base/clock.h"
#include "base/macros.h"
#include "base/memory.h"
#include "base/procfs.h"
#include "base/text.h"
#include "profile/excerpt.h"
#include "profile/file.h"
#include "record/signals.h"
#include "wire/message.h"

#include <poll.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

/* Serve may have to leave the program and join it again. */
enum { PATIENCE_MS = 60000, MOST_ANCESTORS = 32 };

/* Returns -1 unless root, this user or the program's listens under the name of `named`. */
static int connect_to(pid_t named, pid_t program, pid_t *server)
{
    struct sockaddr_un address;
    struct ucred peer;
    int connection = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (connection < 0)
        return -1;
    if (connect(connection, (struct sockaddr *)&address, tap_address(&address, named)) == 0 &&
        getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) == 0 &&
        (peer.uid == 0 || peer.uid == geteuid() ||
         peer.uid == procfs_status_number(program, "Uid"))) {
        *server = peer.pid;
        return connection;
    }
    close(connection);
    return -1;
}

/* No reply reads as a refusal. */
static struct tap_reply await_reply(int connection, int *descriptor)
{
    struct tap_reply reply;
    poll(&(struct pollfd){.fd = connection, .events = POLLIN}, 1, PATIENCE_MS);
    /* A socket that was closed with our request unread reports that once, before what it sent. */
    getsockopt(connection, SOL_SOCKET, SO_ERROR, &(int){0}, &(socklen_t){sizeof(int)});
    if (message_receive(connection, &reply, sizeof reply, descriptor) != RECEIVED)
        return (struct tap_reply){TAP_REFUSED,
                                  .text = "it was stopped or killed before it answered"};
    reply.text[sizeof reply.text - 1] = '\0';
    return reply;
}

static void wait_for_the_end(int connection, uint64_t duration_ns, struct signals *signals)
{
    uint64_t end_ns = duration_ns ? clock_now_ns() + duration_ns : UINT64_MAX;
    struct pollfd waited[] = {{.fd = connection, .events = POLLIN},
                              {.fd = signals->descriptor, .events = POLLIN}};
    for (uint64_t now_ns;
         (now_ns = clock_now_ns()) < end_ns && !waited[0].revents && !signals_take(signals, 0);)
        poll(waited, COUNT_OF(waited), (int)howmany(MIN(end_ns - now_ns, NS_PER_S), NS_PER_MS));
    shutdown(connection, SHUT_WR);
}

static bool load(struct profile *profile, int descriptor, const struct tap_reply *reply, pid_t pid,
                 struct error *err)
{
    struct stat status;
    if (reply->answer != TAP_ENDED || fstat(descriptor, &status) || !S_ISREG(status.st_mode)) {
        char *text = text_printable(reply->text);
        error_set(err, "%.900s", text);
        free(text);
        return false;
    }
    char *path = memory_format("/proc/self/fd/%d", descriptor);
    bool ok = profile_load(profile, path, err);
    free(path);
    if (ok && reply->is_excerpt)
        profile_make_excerpt(profile, (uint64_t)pid);
    if (ok && *reply->text)
        profile_add_gap(profile, "%s", reply->text);
    if (!ok || profile->intervals)
        return ok;
    profile_free(profile);
    return error_set(err, "the program has ended");
}

static enum tap_outcome record_through(int connection, pid_t server, struct profile *profile,
                                       const struct recorder_options *options, bool has_mode,
                                       bool has_extras, struct error *err)
{
    struct tap_request request = {
        GCBLAME_VERSION,       (uint64_t)options->pid, has_mode,        options->is_sampled,
        options->sample_words, options->seed,          options->cpu_hz, has_extras};
    message_send(connection, &request, sizeof request, -1);
    int descriptor;
    struct tap_reply reply = await_reply(connection, &descriptor);
    struct error cause;
    struct signals signals = {0};
    bool has_begun = reply.answer == TAP_BEGUN;
    if (has_begun) {
        if (signals_open(&signals, false, &cause)) {
            if (!options->duration_ns && isatty(STDERR_FILENO))
                fputs("Recording through gcblame serve. Ctrl-C ends that, and both run on.\n",
                      stderr);
            wait_for_the_end(connection, options->duration_ns, &signals);
        }
        reply = await_reply(connection, &descriptor);
    }
    bool ok = load(profile, descriptor, &reply, options->pid, &cause);
    if (has_begun)
        signals_close(&signals);
    if (descriptor >= 0)
        close(descriptor);
    if (!ok)
        error_set(err,
                  "cannot record %d through the gcblame serve that profiles it (pid %d): %.900s",
                  options->pid, server, cause.message);
    return ok ? TAP_RECORDED : reply.answer == TAP_NOT_SERVED ? TAP_NO_SERVER : TAP_FAILED;
}

/* Serve's socket is named for the process that it started or joined, which may be an ancestor. */
enum tap_outcome tap_record(struct profile *profile, const struct recorder_options *options,
                            bool has_mode, bool has_extras, struct error *err)
{
    enum tap_outcome outcome = TAP_NO_SERVER;
    pid_t named = options->pid, server;
    for (int up = 0; outcome == TAP_NO_SERVER && named > 0 && up < MOST_ANCESTORS; up++) {
        int connection = connect_to(named, options->pid, &server);
        if (connection >= 0) {
            outcome =
                record_through(connection, server, profile, options, has_mode, has_extras, err);
            close(connection);
        }
        named = (pid_t)procfs_status_number(named, "PPid");
    }
    return outcome;
}
