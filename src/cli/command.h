/* A command declares its flags once; parsing, --help, man pages and completion all read that. */
#pragma once

#include "base/error.h"

#include <stdint.h>

enum {
    STATUS_ERROR = 2,         /* of a command that launches nothing */
    STATUS_OWN_FAILURE = 125, /* of one that does, where lower statuses are the program's */
};

struct flag {
    const char *name;  /* "top" for --top; NULL ends a list */
    char letter;       /* 'o' for -o; 0 for none */
    const char *value; /* "FILE", or "line|function" for a choice; NULL if it takes no value */
    const char *help;
};

struct arguments;

struct command {
    const char *name;
    const char *summary;          /* one line, for `gcblame --help` */
    const char *usage;            /* what follows the name; one form per line */
    const char *description;      /* paragraphs, wrapped at 80 columns */
    const struct flag *flags[12]; /* lists, so that commands can share some */
    bool launches;                /* flags end at the first operand, which begins a command */
    int (*main)(const struct arguments *arguments);
};

struct given_flag {
    const struct flag *flag;
    const char *value; /* "" for a flag that takes none */
};

struct arguments {
    const struct command *command;
    struct given_flag *flags; /* stb_ds array, in the order given */
    char **operands;          /* NULL-terminated */
    int operand_count;
};

/* All its flags, with --help last: an stb_ds array for the caller to free. */
const struct flag **command_flags(const struct command *command);

/* `argv` begins with the name of out->command. The caller frees out->flags, even on failure. */
bool command_parse(struct arguments *out, int argc, char **argv, struct error *err);

/* Prints the error and returns the status that this command exits with on its own failure. */
int command_fail(const struct arguments *arguments, const struct error *err);

/* The last value given for --name, or NULL. */
const char *flag_text(const struct arguments *arguments, const char *name);

/* These leave `*out` alone if the flag is absent. */

/* A whole number from `low` to `high`, with an optional k, M or G for thousands and so on. */
bool flag_count(const struct arguments *arguments, const char *name, uint64_t low, uint64_t high,
                uint64_t *out, struct error *err);

/* Seconds, or a number with ms, s, m or h. */
bool flag_duration_ns(const struct arguments *arguments, const char *name, uint64_t *out,
                      struct error *err);

/* A size with a unit: 500MB, 2G or 1.5GiB. */
bool flag_bytes(const struct arguments *arguments, const char *name, uint64_t *out,
                struct error *err);

/* The position of the value among the choices that the flag declares, in any letter case. */
bool flag_choice(const struct arguments *arguments, const char *name, int *out, struct error *err);
