#include "analysis/pause_causes.h"

#include "analysis/terms.h"
#include "base/containers.h"
#include "base/macros.h"

#include <math.h>

/* Of the weight, less its standard error. */
#define MIN_SHARE_OF_ONE_LINE (1 / 3.0)

/* A major slice pays for what entered the heap lately. The pacer's backlog lasts about this long.
 */
enum { INTERVALS_OF_BACKLOG = 2 };

enum charge pause_charge(const struct pause *pause)
{
    static const enum charge of_cause[CAUSE_COUNT] = {CHARGE_DEEP_STACK, CHARGE_GLOBAL_ROOTS,
                                                      CHARGE_REMEMBERED_SET, CHARGE_EPHEMERONS,
                                                      CHARGE_EXPLICIT};
    if (pause->reason == REASON_EXPLICIT)
        return CHARGE_EXPLICIT;
    if (pause->reason == REASON_COMPACTION || pause->phase_cpu_ns[PHASE_COMPACT])
        return CHARGE_COMPACTION;
    if (pause->cause)
        return of_cause[pause->cause - 1];
    return pause->reason == REASON_OFF_HEAP ? CHARGE_OFF_HEAP : CHARGE_PROMOTION;
}

const char *pause_charge_name(const struct pause *pause)
{
    static const char *const names[CHARGE_COUNT] = {[CHARGE_PROMOTION] = "promotion",
                                                    [CHARGE_OFF_HEAP] = "off_heap_pressure",
                                                    [CHARGE_EXPLICIT] = "explicit",
                                                    [CHARGE_COMPACTION] = "compaction",
                                                    [CHARGE_DEEP_STACK] = "deep_stack",
                                                    [CHARGE_GLOBAL_ROOTS] = "global_roots",
                                                    [CHARGE_REMEMBERED_SET] = "remembered_set",
                                                    [CHARGE_EPHEMERONS] = "ephemerons"};
    return names[pause_charge(pause)];
}

void pause_causes_init(struct pause_causes *causes, const struct analysis *analysis)
{
    *causes = (struct pause_causes){.analysis = analysis};
    callers_init(&causes->callers, analysis->profile, &analysis->selection);
    weak_stacks_init(&causes->weak, analysis->profile);
}

void pause_causes_free(struct pause_causes *causes)
{
    callers_free(&causes->callers);
    weak_stacks_free(&causes->weak);
    hmfree(causes->known);
}

struct suspect {
    uint64_t key; /* frame */
    uint64_t stack;
    double weight, variance;
};

struct inquiry {
    struct pause_causes *causes;
    enum charge charge;
    bool is_minor;
    struct suspect *suspects;
    double weight;
};

static void suspect(struct inquiry *inquiry, uint64_t stack, double weight, double uncertainty)
{
    if (weight == 0)
        return;
    stack = callers_find(&inquiry->causes->callers, stack).stack;
    uint64_t frame = inquiry->causes->analysis->profile->stacks[stack].frame;
    if (hmgeti(inquiry->suspects, frame) < 0)
        hmputs(inquiry->suspects, ((struct suspect){.key = frame, .stack = stack}));
    struct suspect *found = hmgetp(inquiry->suspects, frame);
    found->weight += weight;
    found->variance += weight * weight * uncertainty;
    inquiry->weight += weight;
}

static bool bears_on(struct inquiry *inquiry, const struct sample *sample)
{
    bool is_promoted = sample->kind == SAMPLE_MINOR && sample->fate == FATE_MAJOR;
    switch (inquiry->charge) {
    case CHARGE_PROMOTION:
    case CHARGE_COMPACTION:
        return is_promoted || (sample->kind == SAMPLE_DIRECT && !inquiry->is_minor);
    case CHARGE_OFF_HEAP:
        return sample->kind == SAMPLE_OFF_HEAP;
    default:
        return inquiry->charge == CHARGE_EPHEMERONS &&
               sample_is_weak(&inquiry->causes->weak, sample);
    }
}

static void inquire(struct inquiry *inquiry, const struct interval *interval,
                    const struct interval *before)
{
    double scale =
        inquiry->charge == CHARGE_COMPACTION ? terms_swelling_share(interval, before) : 1;
    arreach (sample, interval->samples)
        if (bears_on(inquiry, sample))
            suspect(inquiry, sample->stack, scale * (double)sample->weight,
                    sample_uncertainty(sample));
    const struct process *process =
        &inquiry->causes->analysis->profile->processes[interval->usage.process];
    arreach (clue, interval->clues) {
        if (clue->kind == CLUE_PRESSURE && inquiry->charge == CHARGE_OFF_HEAP)
            suspect(inquiry, clue->stack,
                    (double)clue->weight * terms_bytes_per_pressure(&process->parameters, interval),
                    0);
        if ((clue->kind == CLUE_RECURSION && inquiry->charge == CHARGE_DEEP_STACK) ||
            (clue->kind == CLUE_GLOBAL_ROOTS && inquiry->charge == CHARGE_GLOBAL_ROOTS))
            suspect(inquiry, clue->stack, (double)clue->weight, 0);
    }
}

/* Whether the interval `back` places before the pause's own can have brought it on. */
static bool reaches(const struct inquiry *inquiry, size_t back, const struct interval *later)
{
    switch (inquiry->charge) {
    case CHARGE_PROMOTION:
    case CHARGE_OFF_HEAP:
        return !inquiry->is_minor && (back <= INTERVALS_OF_BACKLOG || inquiry->weight == 0);
    case CHARGE_COMPACTION:
        return back == 1 || !later->usage.compactions;
    case CHARGE_DEEP_STACK:
        return inquiry->weight == 0;
    default:
        return true;
    }
}

static uint64_t likeliest_stack(struct inquiry inquiry, size_t position)
{
    const struct interval *const *intervals = inquiry.causes->analysis->intervals;
    for (size_t at = position;; at--) {
        bool has_before =
            at > 0 && intervals[at - 1]->usage.process == intervals[at]->usage.process;
        inquire(&inquiry, intervals[at], has_before ? intervals[at - 1] : NULL);
        if (!has_before || !reaches(&inquiry, position - at + 1, intervals[at]))
            break;
    }
    struct suspect best = {0};
    for (ptrdiff_t i = 0; i < hmlen(inquiry.suspects); i++)
        best = inquiry.suspects[i].weight > best.weight ? inquiry.suspects[i] : best;
    hmfree(inquiry.suspects);
    return best.weight - sqrt(best.variance) >= MIN_SHARE_OF_ONE_LINE * inquiry.weight ? best.stack
                                                                                       : 0;
}

uint64_t pause_causes_find(struct pause_causes *causes, const struct long_pause *entry)
{
    const struct pause *pause = entry->pause;
    struct inquiry inquiry = {.causes = causes,
                              .charge = pause_charge(pause),
                              .is_minor = pause_main_phase(pause) == PHASE_MINOR};
    if (inquiry.charge == CHARGE_EXPLICIT || inquiry.charge == CHARGE_REMEMBERED_SET)
        return pause->stack ? callers_find(&causes->callers, pause->stack).stack : 0;
    uint64_t key =
        ((uint64_t)entry->position * CHARGE_COUNT + inquiry.charge) * 2 + inquiry.is_minor;
    if (hmgeti(causes->known, key) < 0) {
        uint64_t stack = likeliest_stack(inquiry, entry->position);
        hmput(causes->known, key, stack);
    }
    return hmget(causes->known, key);
}
