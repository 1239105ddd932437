/* A program has room for one recorder. While that is gcblame serve, another gcblame has it record
 * for both, over a local socket that is named for the program's pid:
 *
 *   client                      serve
 *   tap_request          ->
 *                        <-     tap_reply: begun, refused, or not its process
 *   shuts its side down  ->
 *                        <-     tap_reply: ended, with the profile in a file in memory
 *
 * The last also comes unasked, when the program ends. Anyone can reach or take such a name, so each
 * side checks the other's user. Nothing here is reachable through the HTTP port. */
#pragma once

#include "base/error.h"
#include "record/options.h"

#include <sys/socket.h>
#include <sys/un.h>

struct tap_request {
    char version[32];
    uint64_t pid;
    uint64_t has_mode, is_sampled; /* the first if --exact or --sampled was given */
    uint64_t sample_words, seed, cpu_hz;
    uint64_t has_extras; /* --events, --cpu-event or --heap */
};

enum tap_answer { TAP_NOT_SERVED, TAP_REFUSED, TAP_BEGUN, TAP_ENDED };

struct tap_reply {
    uint32_t answer;     /* enum tap_answer */
    uint32_t is_excerpt; /* see profile/excerpt.h */
    char text[1024];     /* why it was refused, or a gap; may be empty */
};

socklen_t tap_address(struct sockaddr_un *out, pid_t pid);

/* Serve's side, for one client at a time. Nothing blocks. */
struct tap {
    int socket, client; /* -1 for none */
    bool has_request;
    struct tap_request request;
};

#define TAP_CLOSED ((struct tap){.socket = -1, .client = -1})

bool tap_open(struct tap *tap, pid_t pid, struct error *err);
void tap_close(struct tap *tap);

/* Returns true once for each request, which then awaits tap_answer. */
bool tap_hears_request(struct tap *tap);

/* Whether the client has asked for the end, or has gone. */
bool tap_is_asked_to_end(const struct tap *tap);

/* Any answer but TAP_BEGUN parts with the client. `profile` is a descriptor, or -1. */
void tap_answer(struct tap *tap, struct tap_reply reply, int profile);

enum tap_outcome { TAP_NO_SERVER, TAP_FAILED, TAP_RECORDED };

/* The client's side. Records options->pid until its duration is up or a signal comes, if a serve
 * profiles it. Fills `profile`, intervals and all, only for TAP_RECORDED. */
enum tap_outcome tap_record(struct profile *profile, const struct recorder_options *options,
                            bool has_mode, bool has_extras, struct error *err);
