/* Scales samples to what is better known: the words of each site, counted or probed, and the
 * runtime's total of promoted words. A site with enough samples is a stratum of its own; the rest
 * share one. */
#pragma once

#include "analysis/cost.h"
#include "analysis/scaling.h"
#include "analysis/summary.h"

struct strata;

struct strata *strata_compute(const struct profile *profile,
                              const struct interval *const *intervals, bool can_reconcile);
void strata_free(struct strata *strata);

/* The part of the runtime's words that sites counted. */
double strata_traced_share(const struct strata *strata);

/* What a sample of those intervals stands for, in words or, off the heap, in bytes. */
struct sample_estimate {
    double amount;
    double promoted_words;
};

struct sample_estimate strata_estimate(const struct strata *strata, const struct sample *sample);

/* Sets `out` to that estimate with its variances. Call it once for each sample. */
void strata_take_sample(struct strata *strata, const struct sample *sample, struct cost *out);

/* Words that no sample at all can stand for stay on their site's own stack. If `words` has some,
 * sets `out` to them and returns true. Call it once for each row. */
bool strata_take_unsampled(struct strata *strata, const struct site_words *words, struct cost *out);

/* After all of those calls: an stb_ds array. */
struct site_correction *strata_corrections(const struct strata *strata);
