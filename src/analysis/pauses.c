#include "analysis/pauses.h"

#include "base/containers.h"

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

struct long_pause *pauses_longest(const struct analysis *analysis, size_t count)
{
    const bool *is_in_focus = analysis->is_stack_in_focus;
    struct long_pause *longest = NULL;
    uint64_t min_ns = 0;
    arreach (interval, analysis->intervals) {
        arreach (pause, (*interval)->pauses)
            if (!pause->is_follower && pause->wall_ns >= min_ns &&
                (!is_in_focus || is_in_focus[pause->stack]))
                arrput(longest, ((struct long_pause){pause, (*interval)->usage.process}));
        if (count && arrlenu(longest) / 2 > count) {
            keep_longest(longest, count);
            min_ns = arrlast(longest).pause->wall_ns;
        }
    }
    keep_longest(longest, count);
    return longest;
}
