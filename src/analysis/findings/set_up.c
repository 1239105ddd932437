#include "analysis/findings/set_up.h"

#include "analysis/findings/time_taken.h"
#include "analysis/minor_fit.h"
#include "base/containers.h"

#include <math.h>

#define MIN_WAITING_SHARE 0.15
#define MOST_WORDS_OF_IDLE_DOMAIN 0.01

/* The defaults, and what is far below them. Before 4.13 the overhead was 80. */
enum { USUAL_MINOR_HEAP_WORDS = 256 << 10, USUAL_OVERHEAD = 80, TIGHT_FRACTION = 4 };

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

/* The time of minor collections that nothing else explains: spread over all, or in a few. */
static double searching_ns(const struct interval *interval, const struct totals *totals,
                           double growth_words)
{
    double causes_ns = 0, in_pauses_ns = 0;
    for (int cause = 0; cause < CAUSE_COUNT; cause++)
        causes_ns += (double)totals->causes[cause].minor_cpu_ns;
    arreach (pause, interval->pauses)
        in_pauses_ns += pause_searching_ns(pause);
    return fmax(in_pauses_ns - causes_ns,
                minor_searching_ns((double)totals->phase_cpu_ns[PHASE_MINOR] - causes_ns,
                                   (double)totals->minor_collections,
                                   (double)totals->promoted_words, fmax(growth_words, 0)));
}

void find_slow_free_list(struct finding **found, const struct evidence *evidence)
{
    const struct analysis *analysis = evidence->analysis;
    const struct totals *totals = &analysis->summary.totals;
    if (analysis->is_stack_in_focus || !arrlen(analysis->intervals) ||
        !promotion_may_search(&analysis->profile->processes[analysis->main_process].parameters))
        return;
    double ns = 0, words = 0, heap_words = 0;
    arreach (interval, analysis->intervals) {
        if ((*interval)->usage.process != analysis->main_process)
            continue;
        struct totals part = {0};
        totals_add_interval(&part, *interval);
        double part_ns =
            searching_ns(*interval, &part, (double)(*interval)->usage.heap_words - heap_words);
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

static void add_setting(struct finding **found, const struct analysis *analysis, int variant,
                        uint64_t value, double ns)
{
    if (!time_is_worth_saving(analysis, ns))
        return;
    struct finding finding = finding_of_time(analysis, FINDING_SETTING, ns, NULL);
    finding.variant = variant;
    finding.count = (double)value;
    finding.weight =
        totals_share_of_cpu(&analysis->summary.totals); /* above the lines that pay for it */
    arrput(*found, finding);
}

void find_tight_settings(struct finding **found, const struct evidence *evidence)
{
    const struct analysis *analysis = evidence->analysis;
    const struct totals *totals = &analysis->summary.totals;
    if (analysis->is_stack_in_focus || !analysis->summary.has_census || !totals->major_cycles)
        return;
    const struct gc_parameters *set =
        &analysis->profile->processes[analysis->main_process].parameters;
    const struct cost *whole = &analysis->whole;
    double live_words = whole->levers[LEVER_HELD_WORDS] / (double)totals->major_cycles;

    if (set->minor_heap_words <= USUAL_MINOR_HEAP_WORDS / TIGHT_FRACTION)
        add_setting(found, analysis, SETTING_OF_MINOR_HEAP, set->minor_heap_words,
                    whole->charged_ns[CHARGE_PROMOTION] *
                        fmax(totals_short_lived_share(totals), 0));

    /* A cycle for each o/150 of the live words that enter the heap (major_gc.c). */
    double usual_cycles = ((double)totals->promoted_words + (double)totals->direct_words) * 150 /
                          USUAL_OVERHEAD / live_words;
    if (set->space_overhead <= USUAL_OVERHEAD / TIGHT_FRACTION)
        add_setting(found, analysis, SETTING_OF_OVERHEAD, set->space_overhead,
                    analysis->cycle_work.word_paced_ns *
                        (1 - fmax(usual_cycles / (double)totals->major_cycles,
                                  (double)set->space_overhead / USUAL_OVERHEAD)));
}
