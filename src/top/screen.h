/* Draws `gcblame top` with ncurses. */
#pragma once

#include "analysis/groups.h"
#include "analysis/memory.h"

enum { SCREEN_CHART_PERIODS = 512 };

/* What was measured when the screen was last refreshed. */
struct snapshot {
    struct analysis analysis; /* of the last few seconds; all zeros before the first refresh */
    struct process process;   /* the one that speaks for all */
    uint64_t processes;
    struct memory_account memory;
    uint64_t period_ns;
    double gc_shares[SCREEN_CHART_PERIODS]; /* newest first; NAN where there is none */
};

/* What the keys have chosen. */
struct choices {
    enum metric sort;
    enum grouping grouping;
    bool is_paused;
};

void screen_draw(const struct snapshot *snapshot, const struct choices *choices);
