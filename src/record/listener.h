/* The recorder's side of wire/message.h. */
#pragma once

#include "base/error.h"
#include "wire/message.h"

#include <sys/types.h>

struct listener {
    struct recorder_key key;
    int socket;
    int poller;       /* not owned: an epoll descriptor that is told of every connection */
    int *connections; /* stb_ds array, oldest first: accepted, and silent so far */
};

struct received {
    struct message message; /* its texts end in a 0 */
    pid_t pid;
    int descriptor; /* that came along, or -1 */
    int connection; /* for a reply */
};

/* Listens where the process `beside` can reach it; with 0, where gcblame's children can. */
bool listener_open(struct listener *out, int poller, pid_t beside, struct error *err);
void listener_close(struct listener *listener);

/* Passes on every waiting message, each agent's in the order sent, then closes its descriptors. */
void listener_serve(struct listener *listener,
                    void (*handle)(void *context, const struct received *received), void *context);
