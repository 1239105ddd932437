/* Screens a few settings with a run each, then confirms the best of them in fresh, shuffled rounds
 * against the user's own. It has no clock and starts no process: both come through `run`. */
#pragma once

#include "tune/tuning.h"

/* A gain is confirmed by no fewer rounds. */
enum { SEARCH_MIN_ROUNDS = 3 };

struct search_step {
    const struct setting *asked; /* empty for the user's own setting */
    size_t round;                /* of confirmation, from 1; 0 while screening */
};

struct search_options {
    enum goal goal;
    double budget_ns;      /* no run starts that is expected to end after this, except the first */
    size_t max_runs;       /* 0 for no limit */
    double max_bytes;      /* 0 for twice what the first run would take unprofiled */
    bool has_own_variable; /* the user has set OCAMLRUNPARAM */
    unsigned seed;

    /* Runs the command. False stops the search, and `run` is then ignored. */
    bool (*run)(void *context, const struct search_step *step, struct run *run);
    /* The same for a whole round at once; or NULL, and they run one after another. */
    bool (*run_round)(void *context, size_t round, const struct setting *asked, size_t count,
                      struct run *runs);
    void *context;
};

/* Fills `tuning` as it goes, so that `run` may look at it. Release it with tuning_free. */
void search_run(const struct search_options *options, struct tuning *tuning);
