#include "analysis/findings/leaks.h"

#include "analysis/callers.h"
#include "analysis/findings/growth_limits.h"
#include "analysis/holders.h"
#include "analysis/live.h"
#include "analysis/memory.h"
#include "base/containers.h"
#include "base/macros.h"

#include <math.h>

#define MIN_SHARE_OF_GROWTH 0.03
#define MIN_FIBER_BYTES 300 /* half of the smallest */
#define MIN_FIBER_SAMPLES 8

/* The heap of a short run mostly grows because it builds its result. That comes after any finding
 * about time, the least of which takes 5% of it. */
#define SHORT_RUN_NS (10.0 * NS_PER_S)
#define SHORT_RUN_WEIGHT 0.04

/* Otherwise a leak with half of all memory comes before anything that only takes time. */
#define LEAK_WEIGHT 2

/* One process. */
struct subject {
    const struct analysis *analysis;
    const struct interval *const *intervals;
    const struct memory_account *accounts;
    size_t count;
};

static const struct memory_account *account_at(const struct subject *subject, uint64_t time_ns)
{
    const struct memory_account *found = subject->accounts;
    for (size_t i = 0; i < subject->count && subject->accounts[i].at_ns <= time_ns; i++)
        if (!isnan(subject->accounts[i].resident_bytes))
            found = &subject->accounts[i];
    return found;
}

static struct finding_place place_of(const struct profile *profile, uint64_t index)
{
    const struct frame *frame = &profile->frames[index];
    return (struct finding_place){profile->strings[frame->function],
                                  frame->file ? profile->strings[frame->file] : NULL, frame->line,
                                  NULL};
}

/* After an attach, samples also rise as they replace older blocks. Then memory itself stays level.
 */
static double believed_bytes(const struct subject *subject, const struct growth *growth)
{
    const struct memory_account *from = account_at(subject, growth->from_ns),
                                *last = account_at(subject, UINT64_MAX);
    double bytes = (growth->to_words - growth->from_words) * WORD_BYTES;
    if (growth->process != last->process)
        return 0;
    double seen_bytes = growth->is_off_heap ? last->resident_bytes - from->resident_bytes
                                            : last->major_heap_bytes - from->major_heap_bytes;
    return !last->lacks_older_blocks || seen_bytes >= bytes / 2 ? bytes : 0;
}

static void add_lines(struct finding **found, const struct subject *subject,
                      const struct growth *growths)
{
    const struct profile *profile = subject->analysis->profile;
    const struct memory_account *last = account_at(subject, UINT64_MAX);
    double all_bytes = 0;
    arreach (growth, growths)
        all_bytes += believed_bytes(subject, growth);
    if (!growth_matters(profile, last->process, all_bytes, last->resident_bytes))
        return;
    bool is_short = !process_is_open_ended(profile, last->process) &&
                    (double)(last->at_ns - subject->intervals[0]->usage.start_ns) < SHORT_RUN_NS;
    arreach (growth, growths) {
        double bytes = believed_bytes(subject, growth);
        double share =
            share_of(growth->to_words * WORD_BYTES, fmax(last->resident_bytes, all_bytes));
        if (bytes >= MIN_SHARE_OF_GROWTH * all_bytes)
            arrput(*found,
                   ((struct finding){
                       .kind = growth->is_off_heap ? FINDING_OFF_HEAP_LEAK : FINDING_LEAK,
                       .variant = LEAK_OF_LINE,
                       .place = place_of(profile, growth->frame),
                       .weight = share * (is_short && !growth->is_off_heap ? SHORT_RUN_WEIGHT
                                                                           : LEAK_WEIGHT),
                       .bytes = bytes,
                       .ns = (double)growth->to_ns - (double)growth->from_ns,
                       .part = share_of(growth->sliced_words, growth->to_words)}));
    }
}

/* Samples do not tell the size of a fiber, so the growth of all other memory stands for it. */
static void add_dropped_fibers(struct finding **found, const struct subject *subject,
                               struct callers *callers)
{
    const struct profile *profile = subject->analysis->profile;
    struct {
        uint64_t key;
        double value;
    } *by_frame = NULL;
    double all_fibers = 0, variance = 0, samples = 0;
    for (size_t i = 0; i < subject->count; i++) {
        arreach (dropped, subject->intervals[i]->dropped_fibers) {
            all_fibers += (double)dropped->fibers;
            variance += pow((double)dropped->fibers, 2);
            samples++;
            uint64_t frame = profile->stacks[callers_find(callers, dropped->stack).stack].frame;
            double fibers = hmget(by_frame, frame) + (double)dropped->fibers;
            if (analysis_is_in_focus(subject->analysis, dropped->stack))
                hmput(by_frame, frame, fibers);
        }
    }
    const struct memory_account *last = account_at(subject, UINT64_MAX);
    bool is_from_start = !profile->session.is_attached && subject->analysis->summary.is_whole;
    double bytes = last->other_bytes - (is_from_start ? 0 : subject->accounts->other_bytes);
    /* Among many samples, one heavy one must not make the memory seem too little for them. */
    double least_fibers = all_fibers - (samples >= MIN_FIBER_SAMPLES ? 2 * sqrt(variance) : 0);
    bool matters = bytes >= MIN_FIBER_BYTES * least_fibers &&
                   growth_matters(profile, last->process, bytes, last->resident_bytes);
    for (ptrdiff_t i = 0; matters && i < hmlen(by_frame); i++) {
        double share = by_frame[i].value / all_fibers;
        if (share >= MIN_SHARE_OF_GROWTH)
            arrput(*found, ((struct finding){.kind = FINDING_FIBER_LEAK,
                                             .variant = LEAK_OF_SAMPLED_PERFORM,
                                             .place = place_of(profile, by_frame[i].key),
                                             .weight = LEAK_WEIGHT * share_of(share * bytes,
                                                                              last->resident_bytes),
                                             .bytes = share * bytes,
                                             .count = by_frame[i].value}));
    }
    hmfree(by_frame);
}

void find_growing_lines(struct finding **found, const struct evidence *evidence)
{
    const struct analysis *analysis = evidence->analysis;
    struct holders holders;
    holders_compute(&holders, analysis->profile, &analysis->selection);
    struct growth *growths = live_growth(analysis), *off_heap = live_off_heap_growth(analysis);
    arreach (growth, off_heap)
        arrput(growths, *growth);
    struct memory_account *accounts = memory_accounts(analysis->profile, analysis->intervals);
    struct callers callers;
    callers_init(&callers, analysis->profile, &analysis->selection);
    for (size_t first = 0, count; first < arrlenu(analysis->intervals); first += count) {
        count = intervals_of_process(analysis->intervals, first);
        struct subject subject = {analysis, analysis->intervals + first, accounts + first, count};
        bool has_snapshot =
            holders.shown && holders.shown->usage.process == accounts[first].process;
        if (!has_snapshot || !holders.earlier)
            add_lines(found, &subject, growths);
        if (!has_snapshot)
            add_dropped_fibers(found, &subject, &callers);
    }
    callers_free(&callers);
    arrfree(accounts);
    arrfree(off_heap);
    arrfree(growths);
    holders_free(&holders);
}
