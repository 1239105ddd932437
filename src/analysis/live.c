#include "analysis/live.h"

#include "analysis/callers.h"
#include "base/containers.h"
#include "base/macros.h"

#include <math.h>

/* So many censuses are compared, spread evenly over those of a process. */
enum { MAX_POINTS = 48 };

/* What tells a leak from a table that is filled once, and from noise. */
enum { MIN_RISING_STEPS = 3 };
#define MIN_RISE_ERRORS 3.0
#define MIN_RISE_SHARE 0.01     /* of all live words */
#define MIN_LATE_RISE_SHARE 0.1 /* of the rise, in the last third of its steps */
#define MAX_DIP_SHARE 0.1       /* of the line's last level */

struct series {
    struct frame key; /* just the function, file and line */
    uint64_t frame;
    double words[MAX_POINTS];
    double variance[MAX_POINTS];
    double sliced_words[MAX_POINTS];
};

struct search {
    const struct analysis *analysis;
    struct callers callers;
    bool is_off_heap;
};

static size_t choose_censuses(const struct interval *chosen[MAX_POINTS],
                              const struct interval *const *intervals, size_t count,
                              size_t least_steps)
{
    const struct interval **all = NULL;
    for (size_t i = 0; i < count; i++)
        if (intervals[i]->usage.census_ns)
            arrput(all, intervals[i]);
    size_t points = arrlenu(all) > least_steps ? MIN(arrlenu(all), MAX_POINTS) : 0;
    for (size_t i = 0; i < points; i++)
        chosen[i] = all[i * (arrlenu(all) - 1) / (points - 1)];
    arrfree(all);
    return points;
}

static void add_census(struct series **lines, struct search *search, const struct interval *census,
                       size_t point)
{
    const struct analysis *analysis = search->analysis;
    arreach (live, census->live) {
        double words =
            search->is_off_heap ? (double)live->off_heap_bytes / WORD_BYTES : (double)live->words;
        double error_words = search->is_off_heap ? (double)live->off_heap_error_bytes / WORD_BYTES
                                                 : (double)live->error_words;
        if (words == 0 || !analysis_is_in_focus(analysis, live->stack))
            continue;
        uint64_t index =
            analysis->profile->stacks[callers_find(&search->callers, live->stack).stack].frame;
        const struct frame *frame = &analysis->profile->frames[index];
        struct frame key = {.function = frame->function, .file = frame->file, .line = frame->line};
        if (hmgeti(*lines, key) < 0)
            hmputs(*lines, ((struct series){.key = key, .frame = index}));
        struct series *line = hmgetp(*lines, key);
        line->words[point] += words;
        line->variance[point] += pow(error_words, 2);
        line->sliced_words[point] +=
            search->is_off_heap ? (double)live->sliced_bytes / WORD_BYTES : 0;
    }
}

/* The point at which the rise that leads to `last` began. */
static size_t start_of_rise(const struct series *line, size_t last)
{
    const double *words = line->words;
    size_t start = last;
    for (size_t point = last; point-- > 0;) {
        if (words[point] > words[start] + MAX_DIP_SHARE * words[last])
            break;
        if (words[point] < words[start])
            start = point;
    }
    return start;
}

static bool keeps_growing(const struct series *line, size_t start, size_t last, double all_words)
{
    const double *words = line->words;
    double rise = words[last] - words[start];
    double late_rise = words[last] - words[last - (last - start + 2) / 3];
    size_t rising_steps = 0;
    for (size_t point = start; point < last; point++)
        rising_steps += words[point + 1] > words[point];
    return rising_steps >= MIN(last, MIN_RISING_STEPS) && rise >= MIN_RISE_SHARE * all_words &&
           rise >= MIN_RISE_ERRORS * sqrt(line->variance[start] + line->variance[last]) &&
           late_rise >= MIN_LATE_RISE_SHARE * rise;
}

static void add_process(struct growth **found, struct search *search,
                        const struct interval *const *intervals, size_t count)
{
    const struct interval *censuses[MAX_POINTS];
    /* Buffers fill memory so fast that a program may be over after a few censuses. */
    size_t points =
        choose_censuses(censuses, intervals, count, search->is_off_heap ? 1 : MIN_RISING_STEPS);
    if (!points)
        return;
    struct series *lines = NULL;
    for (size_t point = 0; point < points; point++)
        add_census(&lines, search, censuses[point], point);

    size_t last = points - 1;
    double all_words = census_live_words(censuses[last]);
    for (ptrdiff_t i = 0; i < hmlen(lines); i++) {
        const struct series *line = &lines[i];
        size_t start = start_of_rise(line, last);
        if (!keeps_growing(line, start, last, all_words))
            continue;
        struct growth growth = {
            .process = censuses[last]->usage.process,
            .frame = line->frame,
            .is_off_heap = search->is_off_heap,
            .from_ns = censuses[start]->usage.census_ns,
            .to_ns = censuses[last]->usage.census_ns,
            .from_words = line->words[start],
            .to_words = line->words[last],
            .error_words = sqrt(line->variance[start] + line->variance[last]),
            .sliced_words = line->sliced_words[last],
        };
        arrput(*found, growth);
    }
    hmfree(lines);
}

static int by_falling_rise(const void *left, const void *right)
{
    const struct growth *a = left;
    const struct growth *b = right;
    double of_a = a->to_words - a->from_words;
    double of_b = b->to_words - b->from_words;
    return (of_a < of_b) - (of_a > of_b);
}

static struct growth *find_growth(const struct analysis *analysis, bool is_off_heap)
{
    struct growth *found = NULL;
    struct search search = {.analysis = analysis, .is_off_heap = is_off_heap};
    callers_init(&search.callers, analysis->profile, &analysis->selection);
    for (size_t first = 0, count; first < arrlenu(analysis->intervals); first += count) {
        count = intervals_of_process(analysis->intervals, first);
        add_process(&found, &search, analysis->intervals + first, count);
    }
    callers_free(&search.callers);
    arrsort(found, by_falling_rise);
    return found;
}

struct growth *live_growth(const struct analysis *analysis)
{
    return find_growth(analysis, false);
}

struct growth *live_off_heap_growth(const struct analysis *analysis)
{
    return find_growth(analysis, true);
}

bool live_can_judge_growth(const struct analysis *analysis)
{
    const struct interval *censuses[MAX_POINTS];
    for (size_t first = 0, count; first < arrlenu(analysis->intervals); first += count) {
        count = intervals_of_process(analysis->intervals, first);
        if (choose_censuses(censuses, analysis->intervals + first, count, MIN_RISING_STEPS))
            return true;
    }
    return false;
}
