/* How an agent talks to the recorder: a connection per message, so that it keeps no descriptor that
 * the program could close. The socket is abstract, so nothing is left behind by kill -9; a secret
 * keeps strangers from the recorder, and the agent only trusts its own user or root. */
#pragma once

#include "wire/cpu.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/socket.h>
#include <sys/un.h>

#define AGENT_FILE "libgcblame-agent.so"

/* Nobody can know how much of its `ulimit -v` or `-d` a program will need, so the agent takes at
 * most one part in so many. It needs this much for a program with one domain. */
enum { AGENT_SHARE_OF_LIMIT = 50, AGENT_LEAST_BYTES = 120 * 1000 * 1000 };

/* A digest of the agent's sources, which the agent exports under that name. The two sides share
 * their structures as they lie in memory, so each works only with its own build of the other. */
#define AGENT_BUILD_SYMBOL "gcblame_build"
extern const uint64_t gcblame_build;

/* Holds a struct recorder_key. */
#define RECORDER_VARIABLE "GCBLAME_RECORDER"
#define RECORDER_KEY_FORMAT "%016lx-%016lx"

/* Has a character for each seccomp filter that the recorder has itself; unset if there is none. */
#define FILTERS_VARIABLE "GCBLAME_FILTERS"

struct recorder_key {
    uint64_t name;
    uint64_t secret;
};

enum message_type {
    MESSAGE_HELLO,     /* a program has started; if it is OCaml, its runtime's file comes along */
    MESSAGE_FORKED,    /* a profiled program has forked, and this is the child */
    MESSAGE_PLUGIN,    /* more OCaml code was loaded; its file comes along */
    MESSAGE_DOMAIN,    /* a domain's shared memory comes along */
    MESSAGE_GAP,       /* `text` says what will be missing */
    MESSAGE_GAVE_UP,   /* `text` says why this process is not profiled */
    MESSAGE_COUNTER,   /* a counter of the whole process comes along; `domain` is its event */
    MESSAGE_NOTE,      /* `text` says what CPU samples or events will lack */
    MESSAGE_EXITING,   /* it waits for a heap snapshot, until the connection is closed */
    MESSAGE_SANDBOXED, /* it is about to install a seccomp filter */
};

struct message {
    uint64_t secret;
    uint64_t build;        /* as far as here, and in its size, a message never changes */
    uint64_t token;        /* random, and new at each start or fork */
    uint64_t parent_token; /* MESSAGE_FORKED */
    uint64_t now_ns;
    uint64_t cpu_ns; /* of the process so far */
    uint32_t type;
    uint32_t domain;
    uint32_t parent_pid;
    uint32_t error;      /* an errno, whose meaning follows `text`; or 0 */
    uint32_t is_ocaml;   /* MESSAGE_HELLO */
    uint32_t text_bytes; /* MESSAGE_HELLO */
    char program[512];
    char text[1024]; /* MESSAGE_HELLO: the arguments, each ended by a 0 */
};

/* Answers a message that came with a file of code. The plan comes along, if there is one. */
struct reply {
    uint64_t seed;
    uint32_t wants_lines;
    uint32_t is_sampled; /* with lines: minor words are estimated, and no OCaml code is patched */
    uint32_t sample_words;
    uint32_t is_rate_fixed; /* else the agent samples less when sampling costs too much */
    uint32_t is_lasting;    /* so it samples from the start as sparingly as after a long time */
    uint32_t wants_exit;    /* MESSAGE_EXITING */
    struct cpu_settings cpu;
};

bool recorder_key_parse(struct recorder_key *out, const char *text);

socklen_t message_address(struct sockaddr_un *out, const struct recorder_key *key);

/* `descriptor` is -1 for none. Neither call raises a signal. */
bool message_send(int socket, const void *body, size_t size_bytes, int descriptor);

enum receipt { RECEIVED, RECEIVED_NOT_YET, RECEIVED_NEVER };

/* Takes a body of exactly that size, without waiting. */
enum receipt message_receive(int socket, void *body, size_t size_bytes, int *descriptor);
