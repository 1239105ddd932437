/* Totals: the runtime's own counters and the collector's clock. Nothing here needs stacks.
 * A share or a percentile that cannot be made is NAN. */
#pragma once

#include "analysis/selection.h"

struct totals {
    uint64_t processes; /* that have an interval in the selection */
    uint64_t cpu_ns;    /* less the agent's own */
    uint64_t agent_cpu_ns;
    uint64_t finaliser_cpu_ns;
    uint64_t process_wall_ns; /* added up over processes */
    uint64_t stopped_ns;      /* the part of that in which domain 0 stood still */
    uint64_t gc_cpu_ns;
    uint64_t phase_cpu_ns[PHASE_COUNT];
    uint64_t minor_collections;
    uint64_t major_slices;
    uint64_t major_cycles;
    uint64_t compactions;
    uint64_t minor_words;
    uint64_t direct_words;
    uint64_t promoted_words;
    uint64_t heap_peak_words; /* of the largest process; 0 if unknown */
    uint64_t judged_promoted_words;
    uint64_t short_lived_promoted_words;
    /* What the sites counted. */
    uint64_t traced_minor_words;
    uint64_t traced_direct_words;
    uint64_t off_heap_bytes;
    uint64_t probed_words, probes; /* the part of the traced minor words that is an estimate */
    double probed_variance;
    uint64_t samples;
    uint64_t cpu_samples;
    struct cause_usage causes[CAUSE_COUNT];
    unsigned measured_causes; /* a bit for each */
};

/* The processes that ran one executable, added up. */
struct program_totals {
    uint64_t program; /* string */
    struct totals totals;
};

struct summary {
    struct totals totals;
    uint64_t from_ns; /* the time that the selection really covers */
    uint64_t to_ns;
    bool is_whole; /* see selection_is_whole */
    bool has_lines;
    bool is_sampled;    /* in some process, the minor words of sites are estimates */
    bool has_words;     /* else the counters of words were not read in this time: show none */
    bool can_reconcile; /* those counters and the sites cover the same time: see spread.h */
    bool has_resident;  /* older files lack it, and the off-heap part of a census */
    bool has_census;    /* a major cycle finished, so that live words are known */

    uint64_t pauses;
    double pause_p50_ns;
    double pause_p99_ns;
    double pause_max_ns;

    struct trigger by_reason[REASON_COUNT]; /* without stacks */

    /* stb_ds arrays. */
    struct pause_bucket *pause_buckets; /* shortest first */
    struct domain_usage *domains;       /* by number, added up over processes */
    struct program_totals *programs;    /* most CPU time first */
    struct event_count *events;
};

/* A focus on a function or a module changes nothing here; one on a program does. */
void summary_compute(struct summary *out, const struct profile *profile,
                     const struct selection *selection);
void summary_free(struct summary *summary);

/* The length of the recording, or of the selected part. */
double summary_wall_ns(const struct summary *summary, const struct profile *profile);

/* `words`, of the minor or the direct kind, or NAN if the summary has no words. */
double summary_words(const struct summary *summary, double words);

/* Adds one interval, except to `processes`. For a timeline. */
void totals_add_interval(struct totals *totals, const struct interval *interval);

/* `part` over `whole`, at most 1; NAN if `whole` is 0. */
double share_of(double part, double whole);

/* Minor and direct. */
double totals_words(const struct totals *totals);

/* The runtime's counters of words are read at collections. Between two, they say nothing, unless
 * the program did not run at all. */
bool totals_have_read_words(const struct totals *totals);

/* What brings the probed words to the runtime's total; 1 if they miss it by more than chance. */
double totals_probe_scale(const struct totals *totals);

/* "exact", "sampled" or "stat". */
const char *summary_mode(const struct summary *summary);

/* NAN if it was not measured. */
double totals_cause_ns(const struct totals *totals, enum gc_cause cause);

/* The share of promoted words that were dead by their first whole major cycle; NAN if unknown. */
double totals_short_lived_share(const struct totals *totals);

double totals_share_of_cpu(const struct totals *totals);
double totals_share_of_wall(const struct totals *totals);
double totals_phase_share_of_cpu(const struct totals *totals, enum gc_phase phase);

uint64_t phases_total(const uint64_t by_phase[PHASE_COUNT]);

/* The estimated live words of an interval that has a census. */
double census_live_words(const struct interval *census);
