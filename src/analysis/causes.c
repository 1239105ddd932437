#include "analysis/causes.h"

#include "analysis/names.h"
#include "base/containers.h"
#include "base/macros.h"

#include <math.h>

#define MIN_SHARE_OF_GC 0.05

/* Below this, the running stack is not why scanning takes long: other threads' are. */
#define MIN_SHARE_WITH_CLUES 0.25

void weak_stacks_init(struct weak_stacks *weak, const struct profile *profile)
{
    *weak = (struct weak_stacks){profile, memory_zeroed(arrlenu(profile->frames), 1)};
}

void weak_stacks_free(struct weak_stacks *weak)
{
    free(weak->known);
}

static bool frame_is_weak(struct weak_stacks *weak, uint64_t frame)
{
    static const char *const modules[] = {"Stdlib.Weak", "Stdlib.Ephemeron",
                                          "Stdlib.Obj.Ephemeron"};
    enum { IS_KNOWN = 1, IS_WEAK = 2 };
    const char *function = weak->profile->strings[weak->profile->frames[frame].function];
    for (size_t i = 0; !(weak->known[frame] & IS_KNOWN) && i < COUNT_OF(modules); i++)
        weak->known[frame] |= name_is_within(function, modules[i]) ? IS_WEAK : 0;
    weak->known[frame] |= IS_KNOWN;
    return weak->known[frame] & IS_WEAK;
}

bool sample_is_weak(struct weak_stacks *weak, const struct sample *sample)
{
    return sample->kind == SAMPLE_DIRECT &&
           frame_is_weak(weak, weak->profile->stacks[sample->stack].frame);
}

static void weigh_payers(struct cause_bill *bill, const struct interval *interval,
                         struct weak_stacks *weak)
{
    arreach (clue, interval->clues) {
        bill->weight[CAUSE_STACKS] += clue->kind == CLUE_RECURSION ? (double)clue->weight : 0;
        bill->weight[CAUSE_GLOBAL_ROOTS] +=
            clue->kind == CLUE_GLOBAL_ROOTS ? (double)clue->weight : 0;
    }
    arreach (sample, interval->samples)
        bill->weight[CAUSE_EPHEMERONS] += sample_is_weak(weak, sample) ? (double)sample->weight : 0;
}

/* Takes as much of `*owed_ns` as the phase has. The rest is for the interval before: a long pause
 * is spread over those that it covers, but its causes are in the last. */
static double take(double *owed_ns, double phase_ns, double *billed_ns)
{
    double sum_ns = 0;
    for (int cause = 0; cause < PLACED_CAUSE_COUNT; cause++)
        sum_ns += owed_ns[cause];
    if (sum_ns <= 0 || phase_ns <= 0)
        return 0;
    double part = fmin(phase_ns / sum_ns, 1);
    for (int cause = 0; cause < PLACED_CAUSE_COUNT; cause++) {
        billed_ns[cause] += owed_ns[cause] * part;
        owed_ns[cause] *= 1 - part;
    }
    return fmin(sum_ns / phase_ns, 1);
}

struct cause_bill causes_bill(struct cause_shares *shares, const struct interval *const *intervals,
                              size_t count, struct weak_stacks *weak)
{
    struct cause_bill bill = {0};
    struct totals totals = {0};
    for (size_t i = 0; i < count; i++) {
        totals_add_interval(&totals, intervals[i]);
        weigh_payers(&bill, intervals[i], weak);
    }
    if (bill.weight[CAUSE_STACKS] < MIN_SHARE_WITH_CLUES * totals_cause_ns(&totals, CAUSE_STACKS))
        bill.weight[CAUSE_STACKS] = totals_cause_ns(&totals, CAUSE_STACKS);

    double minor_ns[PLACED_CAUSE_COUNT] = {0}, major_ns[PLACED_CAUSE_COUNT] = {0};
    for (size_t i = count; i-- > 0;) {
        arreach (row, intervals[i]->causes) {
            /* What overfills the remembered set is the trigger of the collection. */
            if (row->cause >= PLACED_CAUSE_COUNT || row->cause == CAUSE_REMEMBERED_SET ||
                totals_cause_ns(&totals, row->cause) < MIN_SHARE_OF_GC * (double)totals.gc_cpu_ns)
                continue;
            minor_ns[row->cause] += (double)row->minor_cpu_ns;
            major_ns[row->cause] += (double)row->major_cpu_ns;
        }
        double minor_phase_ns = 0, mark_phase_ns = 0;
        arreach (domain, intervals[i]->domains) {
            minor_phase_ns += (double)domain->phase_cpu_ns[PHASE_MINOR];
            mark_phase_ns += (double)domain->phase_cpu_ns[PHASE_MARK];
        }
        shares[i] = (struct cause_shares){take(minor_ns, minor_phase_ns, bill.ns),
                                          take(major_ns, mark_phase_ns, bill.ns)};
    }
    return bill;
}

static double part_of(const struct cause_bill *bill, enum gc_cause cause, uint64_t weight)
{
    return bill->weight[cause] > 0 ? bill->ns[cause] * (double)weight / bill->weight[cause] : 0;
}

void causes_charge_clue(struct cost *cost, const struct cause_bill *bill, const struct clue *clue)
{
    if (clue->kind != CLUE_RECURSION && clue->kind != CLUE_GLOBAL_ROOTS)
        return;
    bool is_stack = clue->kind == CLUE_RECURSION;
    double ns = part_of(bill, is_stack ? CAUSE_STACKS : CAUSE_GLOBAL_ROOTS, clue->weight);
    cost_charge(cost, is_stack ? CHARGE_DEEP_STACK : CHARGE_GLOBAL_ROOTS, ns);
    cost->levers[LEVER_PER_COLLECTION_NS] += (float)ns;
}

void causes_charge_weak(struct cost *cost, const struct cause_bill *bill,
                        const struct sample *sample)
{
    cost_charge(cost, CHARGE_EPHEMERONS, part_of(bill, CAUSE_EPHEMERONS, sample->weight));
}
