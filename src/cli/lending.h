/* How gcblame serve records for another gcblame: see record/tap.h.
 *
 * With lines, it writes out what it hears anyway. Without, and if it has attached to a lone
 * process, it leaves, joins again as the client would have, and afterwards goes back. */
#pragma once

#include "cli/watching.h"
#include "record/tap.h"

struct lending {
    struct watching *watching;
    struct tap tap;
    bool has_tried_to_open;
    enum {
        LENDING_IDLE,
        LENDING_EXCERPT,
        LENDING_LEAVING,   /* the recording is to end, so that the client's can begin */
        LENDING_REJOINED,  /* the recording is the client's */
        LENDING_RETURNING, /* that has ended, and serve's own is to begin again */
    } stage;
    int failed_returns;
    int file; /* in memory: the client's profile */
    char path[32];
    struct tap_reply last_reply;
};

/* For the live view's `begin` and `work`. The second returns false to end the recording. */
void lending_begin(struct lending *lending);
bool lending_work(struct lending *lending);

/* After watching_run: whether there is to be another, of the same program. */
bool lending_goes_on(struct lending *lending, bool has_profiled);

/* Before that one: changes the recording, which has serve's own options, if it is the client's. */
void lending_prepare(const struct lending *lending, struct recording *recording);

void lending_close(struct lending *lending);
