#include "page/slices.h"

#include "base/containers.h"
#include "base/macros.h"

/* Times in which nothing ran can double this. */
enum { MAX_SLICES = 120 };

static int by_rising_start(const void *left, const void *right)
{
    const struct usage *a = left;
    const struct usage *b = right;
    return (a->start_ns > b->start_ns) - (a->start_ns < b->start_ns);
}

static uint64_t floor_ms(uint64_t ns)
{
    return ns - ns % NS_PER_MS;
}

static void begin_slice(struct slice **slices, uint64_t from_ns)
{
    if (*slices)
        arrlast(*slices).to_ns = from_ns;
    arrput(*slices, (struct slice){.from_ns = from_ns});
}

/* Cuts where the intervals of all processes end together or, if they never do, where a slice has
 * several of each. */
static struct slice *cut(const struct summary *summary, const struct usage *usages)
{
    struct slice *slices = NULL;
    uint64_t min_ns = MAX((summary->to_ns - summary->from_ns) / MAX_SLICES, NS_PER_MS);
    uint64_t covered_ns = summary->from_ns, reach_ns = 0, longest_ns = 0;
    begin_slice(&slices, floor_ms(summary->from_ns));
    arreach (usage, usages) {
        uint64_t edge_ns = floor_ms(usage->start_ns);
        uint64_t from_ns = arrlast(slices).from_ns;
        uint64_t length_ns = usage->end_ns - usage->start_ns;
        uint64_t blank_ns = floor_ms(covered_ns) + NS_PER_MS;
        bool follows_blank = edge_ns >= blank_ns + min_ns;
        /* The moment in which a program exits is too short to give a rate. */
        bool is_sliver = summary->to_ns - usage->start_ns < longest_ns / 4;
        if (follows_blank)
            begin_slice(&slices, blank_ns);
        if (follows_blank || (edge_ns >= from_ns + min_ns && !is_sliver &&
                              (edge_ns >= reach_ns || (edge_ns - from_ns) / 3 >= longest_ns))) {
            begin_slice(&slices, edge_ns);
            longest_ns = 0;
        }
        covered_ns = MAX(covered_ns, usage->end_ns);
        reach_ns = MAX(reach_ns, usage->end_ns - length_ns / 4);
        longest_ns = MAX(longest_ns, length_ns);
    }
    arrlast(slices).to_ns = floor_ms(summary->to_ns) + NS_PER_MS;
    return slices;
}

struct slice *slices_cut(const struct analysis *analysis)
{
    struct usage *usages = NULL;
    arreach (interval, analysis->intervals)
        arrput(usages, (*interval)->usage);
    arrsort(usages, by_rising_start);
    struct slice *slices = cut(&analysis->summary, usages);
    arrfree(usages);
    arreach (interval, analysis->intervals) {
        struct slice *slice = &slices[slices_find_interval(slices, *interval)];
        arrput(slice->intervals, *interval);
    }
    return slices;
}

void slices_free(struct slice *slices)
{
    arreach (slice, slices)
        arrfree(slice->intervals);
    arrfree(slices);
}

size_t slices_find(const struct slice *slices, uint64_t ns)
{
    size_t low = 0;
    for (size_t high = arrlenu(slices); high - low > 1;) {
        size_t middle = (low + high) / 2;
        if (slices[middle].from_ns <= ns)
            low = middle;
        else
            high = middle;
    }
    return low;
}

size_t slices_find_interval(const struct slice *slices, const struct interval *interval)
{
    const struct usage *usage = &interval->usage;
    return slices_find(slices, usage->start_ns + (usage->end_ns - usage->start_ns) / 2);
}
