#include "analysis/minor_fit.h"

#include "base/containers.h"
#include "base/macros.h"

#include <math.h>

/* Bounds for the regression, and its answer where all collections are alike. Copying to fresh pages
 * pays for their faults, which on a virtual machine can cost far more than the copying. */
#define MIN_COPY_NS_PER_WORD 0.5
#define MAX_COPY_NS_PER_WORD 500.0
#define MAX_GUESSED_COPY_NS_PER_WORD 30.0
#define MIN_ROOTS_NS 1000.0

/* Promoting takes 2 to 10 ns a word, and a fresh page of the heap as much again. */
#define MIN_SEARCHING_NS_PER_WORD 25.0
#define MOST_NS_PER_FRESH_WORD 20.0

bool promotion_may_search(const struct gc_parameters *parameters)
{
    enum { BEST_FIT = 2 };
    return parameters->allocation_policy < BEST_FIT;
}

double minor_searching_ns(double ns, double collections, double promoted_words, double fresh_words)
{
    ns -= MOST_NS_PER_FRESH_WORD * fresh_words;
    /* Collections that promote next to nothing have other costs. */
    double words = promoted_words + 1000 * collections;
    return promoted_words > 0 && ns >= MIN_SEARCHING_NS_PER_WORD * words ? ns : 0;
}

double pause_searching_ns(const struct pause *pause)
{
    double words = (double)pause->promoted_words;
    return minor_searching_ns((double)pause->phase_cpu_ns[PHASE_MINOR], 1, words, words);
}

struct minor_fit minor_fit_compute(const struct gc_parameters *parameters,
                                   const struct interval *const *intervals, size_t count)
{
    /* A search comes now and then, whatever the words, so the regression would take it for roots.
     */
    double searching_ns = 0;
    double n = 0, words = 0, ns = 0, words_squared = 0, words_by_ns = 0;
    for (size_t i = 0; i < count; i++) {
        arreach (pause, intervals[i]->pauses) {
            if (!pause->phase_cpu_ns[PHASE_MINOR] || pause->reason == REASON_EXPLICIT)
                continue;
            double x = (double)pause->promoted_words;
            double y = (double)pause->phase_cpu_ns[PHASE_MINOR];
            searching_ns += promotion_may_search(parameters) ? pause_searching_ns(pause) : 0;
            n++;
            words += x;
            ns += y;
            words_squared += x * x;
            words_by_ns += x * y;
        }
    }
    if (words == 0)
        return (struct minor_fit){n > 0 ? ns / n : MIN_ROOTS_NS, MAX_GUESSED_COPY_NS_PER_WORD};

    double mean_words = words / n;
    double mean_ns = ns / n;
    double variance = fmax(words_squared / n - mean_words * mean_words, 0);
    double covariance = words_by_ns / n - mean_words * mean_ns;
    /* A ridge: the less the collections differ, the nearer the slope stays to the prior. */
    double prior = fmin((mean_ns - MIN_ROOTS_NS) / mean_words, MAX_GUESSED_COPY_NS_PER_WORD);
    double ridge = pow(mean_words / 4, 2);
    double slope = (covariance + ridge * prior) / (variance + ridge);
    slope = CLAMP(fmax(slope, searching_ns / words), MIN_COPY_NS_PER_WORD, MAX_COPY_NS_PER_WORD);
    return (struct minor_fit){fmax(mean_ns - slope * mean_words, MIN_ROOTS_NS), slope};
}

double minor_fit_copying_share(struct minor_fit fit, const struct interval *interval)
{
    double promoted_words = 0;
    arreach (domain, interval->domains)
        promoted_words += (double)domain->promoted_words;
    double collections =
        (double)interval->usage.minor_collections * (double)arrlen(interval->domains);
    double copying_ns = promoted_words * fit.copy_ns_per_word;
    return copying_ns > 0 ? copying_ns / (copying_ns + collections * fit.roots_ns) : 0;
}
