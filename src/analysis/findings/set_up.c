#include "analysis/findings/set_up.h"

#include "analysis/findings/time_taken.h"
#include "base/containers.h"

#include <math.h>

#define MIN_WAITING_SHARE 0.15
#define MOST_WORDS_OF_IDLE_DOMAIN 0.01

/* Promoting takes 2 to 10 ns a word, and a fresh page of the heap as much again. */
#define MIN_SEARCHING_NS_PER_WORD 25.0
#define MOST_NS_PER_FRESH_WORD 20.0

enum { BEST_FIT = 2 };

/* A domain that waits for long sleeps, so the wall clock tells more than CPU time. */
void find_waiting_domains(struct finding **found, const struct evidence *evidence)
{
    const struct summary *summary = &evidence->analysis->summary;
    const struct domain_usage *busiest = summary->domains, *idlest = busiest;
    arreach (domain, summary->domains) {
        busiest = domain->minor_words > busiest->minor_words ? domain : busiest;
        idlest = domain->minor_words < idlest->minor_words ? domain : idlest;
    }
    if (arrlen(summary->domains) < 2 || evidence->analysis->is_stack_in_focus)
        return;
    double working_ns =
        (double)(phases_total(busiest->phase_cpu_ns) - busiest->phase_cpu_ns[PHASE_SYNC]);
    double waiting_ns = (double)busiest->stopped_ns - working_ns;
    double share = share_of(waiting_ns, (double)summary->totals.process_wall_ns);
    if (!(share >= MIN_WAITING_SHARE) || waiting_ns < working_ns ||
        !time_can_be_measured(waiting_ns))
        return;
    struct finding finding = finding_of_time(
        evidence->analysis, FINDING_SYNC, (double)summary->totals.phase_cpu_ns[PHASE_SYNC], NULL);
    finding.weight = finding.part = share;
    finding.count = (double)summary->totals.minor_collections;
    if ((double)idlest->minor_words < MOST_WORDS_OF_IDLE_DOMAIN * (double)busiest->minor_words)
        finding.variant = SYNC_WITH_IDLE_DOMAIN;
    arrput(*found, finding);
}

/* The time of minor collections that nothing else explains. */
static double searching_ns(const struct totals *totals, double growth_words)
{
    double ns =
        (double)totals->phase_cpu_ns[PHASE_MINOR] - MOST_NS_PER_FRESH_WORD * fmax(growth_words, 0);
    for (int cause = 0; cause < CAUSE_COUNT; cause++)
        ns -= (double)totals->causes[cause].minor_cpu_ns;
    /* Collections that promote next to nothing have other costs. */
    double words = (double)totals->promoted_words + 1000 * (double)totals->minor_collections;
    return totals->promoted_words && ns >= MIN_SEARCHING_NS_PER_WORD * words ? ns : 0;
}

void find_slow_free_list(struct finding **found, const struct evidence *evidence)
{
    const struct analysis *analysis = evidence->analysis;
    const struct totals *totals = &analysis->summary.totals;
    if (analysis->is_stack_in_focus || !arrlen(analysis->intervals) ||
        analysis->profile->processes[analysis->main_process].parameters.allocation_policy >=
            BEST_FIT)
        return;
    double ns = 0, words = 0, heap_words = 0;
    arreach (interval, analysis->intervals) {
        if ((*interval)->usage.process != analysis->main_process)
            continue;
        struct totals part = {0};
        totals_add_interval(&part, *interval);
        double part_ns = searching_ns(&part, (double)(*interval)->usage.heap_words - heap_words);
        heap_words = (double)(*interval)->usage.heap_words;
        ns += part_ns;
        words += part_ns > 0 ? (double)part.promoted_words : 0;
    }
    if (!time_is_worth_saving(analysis, ns))
        return;
    struct finding finding = finding_of_time(analysis, FINDING_FREE_LIST, ns, NULL);
    finding.count = ns / words;
    finding.weight = totals_share_of_cpu(totals); /* above the lines that pay for it */
    arrput(*found, finding);
}
