/* What a search for GC settings has tried, and what it found. */
#pragma once

#include "tune/setting.h"
#include "tune/statistics.h"

enum goal { GOAL_CPU, GOAL_PAUSE };

/* Shorter pauses may cost this much CPU time, relative to the user's own setting. */
#define PAUSE_GOAL_MAX_CPU_RATIO 1.25

/* GC time, by what could make it smaller. */
enum cost {
    COST_MINOR,
    COST_MAJOR,
    COST_COMPACTION,
    COST_OFF_HEAP_MINOR,
    COST_OFF_HEAP_MAJOR,
    COST_EXPLICIT, /* nothing: the program asked for it */
    COST_COUNT
};

/* One run of the command, all its processes together. */
struct run {
    struct setting in_force; /* in the program that took the most CPU time */
    int exit_status;
    double elapsed_ns; /* what it took of the budget */
    double cpu_ns;
    double gc_ns;
    double cost_ns[COST_COUNT];
    double peak_bytes;
    double pause_p99_ns; /* NAN if there was no pause */
    double pause_max_ns;
    double minor_words;
    double direct_words;
    double domains;
    bool took_turns; /* its pauses include the turns of other runs */
};

enum verdict {
    VERDICT_OWN,      /* the user's setting, which the others are held against */
    VERDICT_SCREENED, /* run once, and not chosen as a finalist */
    VERDICT_UNCLEAR,  /* a finalist whose gain was not confirmed */
    VERDICT_GAIN,
    /* The rest are rejections. */
    VERDICT_OVERRIDDEN,
    VERDICT_OVER_MEMORY,
    VERDICT_OVER_CPU,
    VERDICT_OTHER_STATUS,
    VERDICT_OTHER_WORK,
    VERDICT_COUNT
};

struct trial {
    struct setting asked; /* what is added to the user's OCAMLRUNPARAM */
    enum verdict verdict;
    int exit_status;      /* of its last run */
    double peak_bytes;    /* of all its runs */
    struct run screening; /* its first run, which never counts as confirmation */
    struct run *rounds;   /* stb_ds array: its run in each round of confirmation */
    bool is_racing;       /* takes part in the next round */
};

enum ending {
    ENDING_COMPLETE,
    ENDING_NOTHING_TO_TRY,
    ENDING_OUT_OF_BUDGET,
    ENDING_STOPPED,          /* by whoever runs the command */
    ENDING_UNREPEATABLE,     /* the user's own setting gave another status, or did other work */
    ENDING_NOT_SIDE_BY_SIDE, /* it did so in a round whose runs took turns */
};

struct tuning {
    enum goal goal;
    double max_bytes;
    struct trial *trials; /* stb_ds array. The first is the user's own; empty if it never ran */
    size_t finalists;
    size_t runs;
    double elapsed_ns;
    enum ending ending;
    bool is_overridden[KNOB_COUNT]; /* the program sets it, whatever the variable says */
    bool is_dropped[KNOB_COUNT];    /* the program sets it only while the variable is unset */
};

/* From the rounds of confirmation if there were any, else from the one screening run. */
struct trial_figures {
    size_t runs;
    struct estimate cpu_ns;
    struct estimate gc_share;
    struct estimate pause_p99_ns;
    struct estimate pause_max_ns;
    /* Against the user's own setting, round by round. NAN without rounds. */
    struct estimate cpu_ratio;
    struct estimate pause_ratio;
};

/* How long the next run is expected to take. */
double tuning_run_ns(const struct tuning *tuning);

/* The chance that the truth lies beyond each bound of an interval. */
double tuning_risk(const struct tuning *tuning);

struct trial_figures tuning_figures(const struct tuning *tuning, const struct trial *trial);

/* `trial` over `reference` in the rounds that they share, by the measure of `goal`. */
struct estimate trial_ratio(const struct trial *trial, const struct trial *reference,
                            enum goal goal, double risk);

/* A confirmed gain, unless another gains more in no more memory. */
bool tuning_is_worth_having(const struct tuning *tuning, const struct trial *trial);

/* The best of the trials with that verdict, by their rounds; NULL if none has any. */
const struct trial *tuning_best(const struct tuning *tuning, enum verdict verdict);

/* What Gc.set must be given, after any call of the program's own, to do what the trial did. */
struct setting tuning_gc_set(const struct tuning *tuning, const struct trial *trial);

const char *verdict_name(enum verdict verdict);

void tuning_free(struct tuning *tuning);
