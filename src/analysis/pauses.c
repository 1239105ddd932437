#include "analysis/pauses.h"

#include "base/containers.h"
#include "base/macros.h"

static int by_falling_length(const void *left, const void *right)
{
    const struct pause *a = ((const struct long_pause *)left)->pause;
    const struct pause *b = ((const struct long_pause *)right)->pause;
    if (a->wall_ns != b->wall_ns)
        return a->wall_ns > b->wall_ns ? -1 : 1;
    return (a->start_ns > b->start_ns) - (a->start_ns < b->start_ns);
}

static void keep_longest(struct long_pause *pauses, size_t count)
{
    arrsort(pauses, by_falling_length);
    if (arrlenu(pauses) > count)
        arrdeln(pauses, count, arrlenu(pauses) - count);
}

const struct pause *pauses_ending_later(const struct analysis *analysis, size_t position)
{
    const struct interval *const *intervals = analysis->intervals;
    bool is_last = position + 1 == arrlenu(intervals) ||
                   intervals[position + 1]->usage.process != intervals[position]->usage.process;
    return is_last && analysis->selection.to_ns ? intervals[position]->later_pauses : NULL;
}

struct long_pause *pauses_longest(const struct analysis *analysis, size_t count)
{
    const bool *is_in_focus = analysis->is_stack_in_focus;
    struct long_pause *longest = NULL;
    uint64_t min_ns = 0;
    for (size_t i = 0; i < arrlenu(analysis->intervals); i++) {
        const struct interval *interval = analysis->intervals[i];
        const struct pause *lists[] = {interval->pauses, pauses_ending_later(analysis, i)};
        for (size_t list = 0; list < COUNT_OF(lists); list++)
            arreach (pause, lists[list])
                if (!pause->is_follower && pause->wall_ns >= min_ns &&
                    (!is_in_focus || is_in_focus[pause->stack]))
                    arrput(longest, ((struct long_pause){pause, interval->usage.process, i}));
        if (count && arrlenu(longest) / 2 > count) {
            keep_longest(longest, count);
            min_ns = arrlast(longest).pause->wall_ns;
        }
    }
    keep_longest(longest, count);
    return longest;
}

enum gc_phase pause_main_phase(const struct pause *pause)
{
    enum gc_phase longest = PHASE_MINOR;
    for (int phase = 0; phase < PHASE_COUNT; phase++)
        if (pause->phase_cpu_ns[phase] > pause->phase_cpu_ns[longest])
            longest = phase;
    return longest;
}
