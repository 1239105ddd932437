/* Runs the recorder and a live view in one loop, for stat --interval, top and serve. */
#pragma once

#include "cli/recording.h"
#include "monitor/monitor.h"

/* Each function gets `self`. One that returns false ends the recording, if gcblame has attached;
 * a program that gcblame started is waited for whatever the view says. */
struct live_view {
    void *self;
    uint64_t period_ns;
    bool shows_gaps; /* else they go to standard error, with other warnings */
    int descriptor;  /* wakes the loop when it is readable; -1 for none */

    void (*begin)(void *self); /* once the recording has started; may be NULL */
    void (*take)(void *self, struct interval *interval); /* may keep it, and zero the original */
    bool (*tick)(void *self); /* once a period, with the monitor just refreshed; may be NULL */

    /* Whenever the loop wakes, which is many times a second; may be NULL. It must not block. It may
     * lower `*wait_ms`, which is how long the loop may then sleep. */
    bool (*work)(void *self, int *wait_ms);

    void (*end)(void *self); /* before gcblame prints anything more; may be NULL */
};

/* The caller sets the options and the path of `recording`, and `view`. */
struct watching {
    struct recording recording;
    struct monitor monitor;
    struct live_view view;

    /* Private. */
    struct recorder *recorder;
    uint64_t started_ns, next_tick_ns;
    int wait_ms;
    size_t printed_gaps;
    bool has_warned_of_nothing;
};

/* As recording_run. Call watching_free whatever it returns. */
bool watching_run(struct watching *watching, const struct arguments *arguments, int *status);

/* Prints the gaps that have not been printed. */
void watching_print_gaps(struct watching *watching);

void watching_free(struct watching *watching);

/* --interval, from 50 ms to a day. Leaves `*out` alone if the flag is absent. */
bool watching_parse_interval(const struct arguments *arguments, uint64_t *out, struct error *err);
