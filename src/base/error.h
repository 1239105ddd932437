#pragma once

#include <stdbool.h>

/* Why something failed, in words for the user: the cause and, where there is one, the remedy. */
struct error {
    char message[1024];
    bool is_passing; /* the next try is likely to escape it */
};

/* Fills `err` and returns false, so that a failing function can end in one line. */
bool error_set(struct error *err, const char *format, ...) __attribute__((format(printf, 2, 3)));
bool error_set_passing(struct error *err, const char *message);
