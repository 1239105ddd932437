/* What the blame model takes to hold in a process and in each of its intervals: how the phases'
 * time divides, and how much of the work was forced. */
#pragma once

#include "analysis/causes.h"
#include "analysis/summary.h"

/* What holds throughout one process. */
struct process_terms {
    const struct gc_parameters *parameters;
    struct cause_bill causes;
    double owed_share; /* of forced marking and sweeping: words would have paced it anyway */
    double hastened_check_share; /* of collections that look into compacting: off-heap memory paced
                                    them */
    double short_lived_share, dead_sweep_share;
    double minor_heap_fill; /* at the mean collection: the end of a cycle brings one on early */
};

/* What holds in one interval. */
struct terms {
    const struct process_terms *process;
    double copying_share, roots_share; /* of minor time; causes have the rest */
    double marking_share;              /* likewise, of the mark phase */
    double swelling_share;
    double young_bytes_per_pressure, major_bytes_per_pressure;
    double passed_on_share; /* of promotion: it would not have been, but for another line */
    double ns_per_early_word;
};

/* For the `count` intervals of one process, of which `process` has only the parameters so far. */
void terms_compute(struct process_terms *process, struct terms *terms, const struct totals *totals,
                   const struct interval *const *intervals, size_t count, struct weak_stacks *weak);

bool forces_minor_collection(uint64_t reason);

/* The promoted words of an interval that another line brought on, if they were about to die. */
struct passed_words {
    double promoted, forced, off_heap, weak;
};

struct passed_words passed_words_of(const struct interval *interval);

/* The share of the words entering the major heap in `interval` that it had to grow for. */
double terms_swelling_share(const struct interval *interval, const struct interval *before);

/* The off-heap bytes that would pace the major collector as much as one unit of CLUE_PRESSURE. */
double terms_bytes_per_pressure(const struct gc_parameters *parameters,
                                const struct interval *interval);

static inline double roots_ns(const struct terms *terms, const uint64_t phase_ns[PHASE_COUNT])
{
    return (double)phase_ns[PHASE_MINOR] * terms->roots_share;
}

static inline double copying_ns(const struct terms *terms, const uint64_t phase_ns[PHASE_COUNT])
{
    return (double)phase_ns[PHASE_MINOR] * terms->copying_share;
}

static inline double dead_sweep_ns(const struct terms *terms, const uint64_t phase_ns[PHASE_COUNT])
{
    return (double)phase_ns[PHASE_SWEEP] * terms->process->dead_sweep_share;
}

static inline double live_cycle_ns(const struct terms *terms, const uint64_t phase_ns[PHASE_COUNT])
{
    return (double)phase_ns[PHASE_MARK] * terms->marking_share + (double)phase_ns[PHASE_SWEEP] -
           dead_sweep_ns(terms, phase_ns);
}

static inline double cycle_ns(const uint64_t phase_ns[PHASE_COUNT])
{
    return (double)phase_ns[PHASE_MARK] + (double)phase_ns[PHASE_SWEEP];
}

static inline double parameter_or_zero(uint64_t value)
{
    return value == PARAMETER_ABSENT ? 0 : (double)value;
}
