#include "tune/model.h"

#include "base/containers.h"
#include "base/macros.h"

#include <math.h>

enum {
    KILO = 1 << 10,
    MEGA = 1 << 20,
    WORD_BYTES = 8,
    BEST_FIT = 2,
    NEVER_COMPACT = 1000000,
    /* From here on OCaml 4 takes the slack for fragmentation, and forces cycles to check. */
    OVERHEAD_THAT_INVITES_COMPACTION = 400,
};

static const uint64_t minor_heap_sizes[] = {32 * KILO,  64 * KILO, 128 * KILO, 256 * KILO,
                                            512 * KILO, MEGA,      2 * MEGA,   4 * MEGA,
                                            8 * MEGA,   16 * MEGA, 32 * MEGA};
static const uint64_t space_overheads[] = {40, 80, 120, 160, 200, 300, 400, 600, 800};

static const struct run *own_run(const struct tuning *tuning)
{
    return &tuning->trials[0].screening;
}

/* How many times larger a knob is in `to`; 1 if the runtime lacks it. */
static double growth(const struct setting *from, const struct setting *to, enum knob knob)
{
    return fmax((double)to->values[knob], 1) / fmax((double)from->values[knob], 1);
}

/* A program touches no more of its minor heap than it allocates. */
static double minor_heap_bytes(const struct run *run)
{
    return WORD_BYTES * fmin((double)run->in_force.values[KNOB_MINOR_HEAP] * run->domains,
                             fmax(run->minor_words, 32 * KILO));
}

/* The tables that go with a minor heap add about a fifth to it. */
static double other_bytes(const struct run *run)
{
    return fmax(run->peak_bytes - 1.2 * minor_heap_bytes(run), MEGA);
}

static double slack_growth(const struct run *from, const struct run *to)
{
    return (100 + (double)to->in_force.values[KNOB_SPACE_OVERHEAD]) /
           (100 + (double)from->in_force.values[KNOB_SPACE_OVERHEAD]);
}

/* The exponent by which memory follows the allowed slack: 1 for a heap in a steady state, near 0
 * for one that only grows. Taken from the trial that is furthest from the user's own. */
static double memory_elasticity(const struct tuning *tuning)
{
    const struct run *own = own_run(tuning);
    double elasticity = 0.6;
    double widest = 0.2;
    arreach (trial, tuning->trials) {
        double step = log(slack_growth(own, &trial->screening));
        if (trial->verdict < VERDICT_OTHER_STATUS && fabs(step) > widest) {
            widest = fabs(step);
            elasticity = log(other_bytes(&trial->screening) / other_bytes(own)) / step;
        }
    }
    return CLAMP(elasticity, 0.05, 1);
}

static double minor_cost(const struct run *run)
{
    return fmax(run->cost_ns[COST_MINOR], 1) / fmax(run->cpu_ns - run->gc_ns, 1);
}

/* The exponent by which minor GC time follows the minor heap's size, fitted to the trials. If what
 * survives would survive any minor heap, a larger one only copies it from slower memory: then it is
 * made positive, so that smaller ones get a run. */
static double minor_exponent(const struct tuning *tuning)
{
    const struct run *own = own_run(tuning);
    double products = 0;
    double squares = 0;
    arreach (trial, tuning->trials) {
        double step = log(minor_heap_bytes(&trial->screening) / minor_heap_bytes(own));
        if (trial->verdict < VERDICT_OTHER_STATUS) {
            products += step * log(minor_cost(&trial->screening) / minor_cost(own));
            squares += step * step;
        }
    }
    if (squares < 0.25)
        return -0.15;
    return products / squares > -0.05 ? 0.15 : fmax(products / squares, -0.7);
}

static double largest_minor_heap_bytes(const struct tuning *tuning)
{
    double largest = 0;
    arreach (trial, tuning->trials)
        largest = fmax(largest, minor_heap_bytes(&trial->screening));
    return largest;
}

/* A heap grows in steps, so a guess of its peak is rough. Once there is a setting to fall back on,
 * one that seems a little too large gets a run, until one has proved to be. */
static double allowed_guess_bytes(const struct tuning *tuning)
{
    bool has_fallback = false;
    bool has_overshot = false;
    arreach (trial, tuning->trials) {
        has_fallback |= trial->verdict == VERDICT_SCREENED;
        has_overshot |= trial->verdict == VERDICT_OVER_MEMORY;
    }
    return (has_fallback && !has_overshot ? 1.15 : 0.97) * tuning->max_bytes;
}

/* What the trials so far have shown about this program. */
struct habits {
    double memory_elasticity;
    double minor_exponent;
    double explored_bytes; /* the largest minor heap tried; INFINITY before the first trial */
};

/* The run that `target` should give, at the speed that the machine had during `anchor`. */
static struct run extrapolate(const struct run *anchor, const struct setting *target,
                              struct habits habits)
{
    const struct setting *from = &anchor->in_force;
    struct run run = *anchor;
    run.in_force = *target;
    double young = minor_heap_bytes(&run) / minor_heap_bytes(anchor);
    double overhead = growth(from, target, KNOB_SPACE_OVERHEAD);
    double custom_major = growth(from, target, KNOB_CUSTOM_MAJOR);
    double custom_minor = growth(from, target, KNOB_CUSTOM_MINOR);
    double fit = pow(0.85, (target->values[KNOB_POLICY] == BEST_FIT) -
                               (from->values[KNOB_POLICY] == BEST_FIT));
    bool compacts = target->values[KNOB_MAX_OVERHEAD] < NEVER_COMPACT;
    /* Survival drops abruptly where the minor heap outlasts a batch of the program's work, and
     * smaller ones give no sign of that. */
    double beyond = fmax(minor_heap_bytes(&run) / habits.explored_bytes, 1);
    double hope = pow(beyond, fmin(habits.minor_exponent, -0.3));

    run.cost_ns[COST_MINOR] *= pow(young / beyond, habits.minor_exponent) * hope * fit;
    run.cost_ns[COST_MAJOR] *= pow(young / beyond, fmin(habits.minor_exponent, 0) / 2) *
                               sqrt(hope) * pow(overhead, -0.7) * fit;
    run.cost_ns[COST_COMPACTION] *= compacts;
    run.cost_ns[COST_OFF_HEAP_MINOR] *= pow(young * custom_minor, -0.7);
    run.cost_ns[COST_OFF_HEAP_MAJOR] *= pow(custom_major, -0.8);
    for (int cost = 0; cost < COST_COUNT; cost++) {
        run.gc_ns += run.cost_ns[cost] - anchor->cost_ns[cost];
        run.cpu_ns += run.cost_ns[cost] - anchor->cost_ns[cost];
    }
    run.pause_p99_ns *= pow(young, 0.6) * pow(overhead * custom_major, -0.3);
    run.peak_bytes =
        anchor->peak_bytes + 1.2 * (minor_heap_bytes(&run) - minor_heap_bytes(anchor)) +
        other_bytes(anchor) * (pow(slack_growth(anchor, &run), habits.memory_elasticity) *
                                   pow(custom_major * custom_minor, 0.1) -
                               1);
    return run;
}

/* In units of the program's own time. A large minor heap slows the program itself, which GC time
 * does not show: it has to be paged in, and it falls out of one cache after another. So does a
 * small one, by some microseconds after each of its many collections. */
static double cpu_cost(const struct tuning *tuning, const struct run *run)
{
    const struct run *own = own_run(tuning);
    double bytes = minor_heap_bytes(run);
    double paging_ns = 0.5 * bytes;
    double resuming_ns = 3000 * WORD_BYTES * run->minor_words / bytes;
    double caches =
        0.005 * fmax(log2(bytes / (2 * MEGA)), 0) + 0.025 * fmax(log2(bytes / (32 * MEGA)), 0);
    return 1 + (paging_ns + resuming_ns) / fmax(own->cpu_ns - own->gc_ns, 1) + caches +
           run->gc_ns / fmax(run->cpu_ns - run->gc_ns, 1);
}

static double score(const struct tuning *tuning, const struct run *run)
{
    const struct run *own = own_run(tuning);
    double cpu_ratio = cpu_cost(tuning, run) / cpu_cost(tuning, own);
    double ratio = cpu_ratio;
    if (tuning->goal == GOAL_PAUSE)
        ratio = cpu_ratio > PAUSE_GOAL_MAX_CPU_RATIO
                    ? INFINITY
                    : run->pause_p99_ns / own->pause_p99_ns * cpu_ratio;

    /* Of two settings that are as good, prefer the one with less memory, then with fewer knobs. */
    ratio *= pow(fmax(run->peak_bytes / own->peak_bytes, 1), 0.02);
    for (int knob = 0; knob < KNOB_COUNT; knob++)
        ratio *= run->in_force.values[knob] == own->in_force.values[knob] ? 1 : 1.003;
    return ratio;
}

double model_score(const struct tuning *tuning, const struct trial *trial)
{
    return score(tuning, &trial->screening);
}

static double distance(const struct setting *one, const struct setting *other)
{
    double steps = 0;
    for (int knob = 0; knob < KNOB_COUNT; knob++) {
        bool is_switch = knob == KNOB_MAX_OVERHEAD || knob == KNOB_POLICY;
        double doublings = fabs(log2(growth(one, other, knob)));
        steps += is_switch ? 0.5 * (one->values[knob] != other->values[knob])
                           : doublings * (knob == KNOB_MINOR_HEAP ? 0.5 : 1);
    }
    return steps;
}

static const struct trial *nearest_trial(const struct tuning *tuning, const struct setting *target)
{
    const struct trial *nearest = &tuning->trials[0];
    arreach (trial, tuning->trials)
        if (distance(&trial->screening.in_force, target) <
            distance(&nearest->screening.in_force, target))
            nearest = trial;
    return nearest;
}

/* The values to consider for a knob, the user's own first: an stb_ds array. */
static uint64_t *list_values(const struct tuning *tuning, enum knob knob, struct habits habits)
{
    uint64_t own = own_run(tuning)->in_force.values[knob];
    uint64_t *values = NULL;
    arrput(values, own);
    if (own == PARAMETER_ABSENT || tuning->is_overridden[knob])
        return values;
    for (size_t i = 0; knob == KNOB_MINOR_HEAP && i < COUNT_OF(minor_heap_sizes); i++)
        /* Below the default, a minor heap usually buys only shorter pauses. */
        if (tuning->goal == GOAL_PAUSE || habits.minor_exponent > 0 ||
            minor_heap_sizes[i] >= MIN(own, 256 * KILO))
            arrput(values, minor_heap_sizes[i]);
    for (size_t i = 0; knob == KNOB_SPACE_OVERHEAD && i < COUNT_OF(space_overheads); i++)
        arrput(values, space_overheads[i]);
    if (knob == KNOB_MAX_OVERHEAD && own < NEVER_COMPACT)
        arrput(values, NEVER_COMPACT);
    if (knob == KNOB_POLICY)
        arrput(values, BEST_FIT);

    enum cost paced = knob == KNOB_CUSTOM_MAJOR ? COST_OFF_HEAP_MAJOR : COST_OFF_HEAP_MINOR;
    if ((knob == KNOB_CUSTOM_MAJOR || knob == KNOB_CUSTOM_MINOR) &&
        own_run(tuning)->cost_ns[paced] > 0.02 * own_run(tuning)->cpu_ns) {
        arrput(values, 4 * own);
        arrput(values, 16 * own);
    }
    return values;
}

/* What to put in the variable so that `target` is in force. */
static struct setting request_for(const struct tuning *tuning, const struct setting *target)
{
    struct setting asked = setting_empty();
    for (int knob = 0; knob < KNOB_COUNT; knob++)
        if (target->values[knob] != own_run(tuning)->in_force.values[knob] ||
            (tuning->is_dropped[knob] && !tuning->is_overridden[knob]))
            asked.values[knob] = target->values[knob];
    return asked;
}

static bool is_worth_a_run(const struct tuning *tuning, const struct setting *target)
{
    struct setting asked = request_for(tuning, target);
    arreach (trial, tuning->trials)
        if (setting_equals(&trial->screening.in_force, target) ||
            setting_equals(&trial->asked, &asked))
            return false;
    bool invites_compaction =
        asked.values[KNOB_SPACE_OVERHEAD] != PARAMETER_ABSENT &&
        asked.values[KNOB_SPACE_OVERHEAD] >= OVERHEAD_THAT_INVITES_COMPACTION &&
        target->values[KNOB_MAX_OVERHEAD] < NEVER_COMPACT;
    return !invites_compaction || tuning->is_overridden[KNOB_MAX_OVERHEAD];
}

static double expected_score(const struct tuning *tuning, const struct setting *target,
                             struct habits habits)
{
    const struct trial *anchor = nearest_trial(tuning, target);
    if (anchor->verdict >= VERDICT_OTHER_STATUS || !is_worth_a_run(tuning, target))
        return INFINITY;
    struct run run = extrapolate(&anchor->screening, target, habits);
    if (run.peak_bytes > allowed_guess_bytes(tuning))
        return INFINITY;
    /* A run teaches more where the guess is less sure, so there a tie is enough. */
    return score(tuning, &run) * (minor_heap_bytes(&run) > habits.explored_bytes ? 0.97 : 1);
}

bool model_propose(const struct tuning *tuning, double threshold, struct setting *asked)
{
    struct habits habits = {memory_elasticity(tuning), minor_exponent(tuning),
                            arrlen(tuning->trials) > 1 ? largest_minor_heap_bytes(tuning)
                                                       : INFINITY};
    uint64_t *values[KNOB_COUNT];
    size_t combinations = 1;
    for (int knob = 0; knob < KNOB_COUNT; knob++) {
        values[knob] = list_values(tuning, knob, habits);
        combinations *= arrlenu(values[knob]);
    }

    double best = threshold;
    for (size_t combination = 0; combination < combinations; combination++) {
        struct setting target;
        size_t digits = combination;
        for (int knob = 0; knob < KNOB_COUNT; knob++) {
            target.values[knob] = values[knob][digits % arrlenu(values[knob])];
            digits /= arrlenu(values[knob]);
        }
        double expected = expected_score(tuning, &target, habits);
        if (expected < best) {
            best = expected;
            *asked = request_for(tuning, &target);
        }
    }
    for (int knob = 0; knob < KNOB_COUNT; knob++)
        arrfree(values[knob]);
    return best < threshold;
}
