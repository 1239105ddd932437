#include "analysis/alignment.h"

#include "base/memory.h"

#include <math.h>
#include <string.h>

/* Past this many pairs of lines in one function, they are matched by their numbers. */
enum { MAX_PAIRS = 1 << 25 };

enum move { SKIP_BEFORE, SKIP_AFTER, PAIR };

struct sides {
    const struct group *before, *after;
    size_t before_count, after_count;
};

/* Weighted by size, since a small line may be missing from a profile by chance and a large one
 * may not. */
static double likeness(const struct group *a, const struct group *b)
{
    double of_a = cost_value(&a->self, METRIC_WORDS);
    double of_b = cost_value(&b->self, METRIC_WORDS);
    double variance = cost_variance(&a->self, METRIC_WORDS) + cost_variance(&b->self, METRIC_WORDS);
    bool has_same_words = fabs(of_a - of_b) <= 3 * sqrt(variance);
    bool has_same_via = a->via && b->via ? strcmp(a->via, b->via) == 0 : a->via == b->via;
    double closeness = (1 + fmin(of_a, of_b)) / (1 + fmax(of_a, of_b));
    double evidence = 0.5 + 2 * has_same_words + 2 * (a->column == b->column) + has_same_via +
                      closeness + 0.1 * (a->line == b->line);
    return evidence * sqrt(1 + fmin(of_a, of_b));
}

/* The pairs, in the same order on both sides, whose likeness adds up to most. */
static void match_by_likeness(const struct group **partners, struct sides sides)
{
    size_t width = sides.after_count;
    uint8_t *moves = memory_zeroed(sides.before_count, width);
    double *best = memory_zeroed(width + 1, sizeof *best);
    for (size_t i = 0; i < sides.before_count; i++) {
        double diagonal = 0;
        for (size_t j = 0; j < width; j++) {
            double paired = diagonal + likeness(&sides.before[i], &sides.after[j]);
            double skipped = fmax(best[j], best[j + 1]);
            diagonal = best[j + 1];
            moves[i * width + j] = paired > skipped     ? PAIR
                                   : best[j] > diagonal ? SKIP_AFTER
                                                        : SKIP_BEFORE;
            best[j + 1] = fmax(paired, skipped);
        }
    }
    for (size_t i = sides.before_count, j = width; i > 0 && j > 0;) {
        enum move move = moves[(i - 1) * width + j - 1];
        if (move == PAIR)
            partners[i - 1] = &sides.after[j - 1];
        i -= move != SKIP_AFTER;
        j -= move != SKIP_BEFORE;
    }
    free(best);
    free(moves);
}

static void match_by_number(const struct group **partners, struct sides sides)
{
    for (size_t i = 0, j = 0; i < sides.before_count; i++) {
        while (j < sides.after_count && sides.after[j].line < sides.before[i].line)
            j++;
        if (j < sides.after_count && sides.after[j].line == sides.before[i].line)
            partners[i] = &sides.after[j++];
    }
}

static size_t count_same_columns(const struct group *const *partners, struct sides sides)
{
    size_t count = 0;
    for (size_t i = 0; i < sides.before_count; i++)
        count += partners[i] && partners[i]->column == sides.before[i].column;
    return count;
}

void alignment_find(const struct group **partners, const struct group *before, size_t before_count,
                    const struct group *after, size_t after_count)
{
    struct sides sides = {before, after, before_count, after_count};
    memset(partners, 0, before_count * sizeof(const struct group *));
    match_by_number(partners, sides);
    if (before_count * after_count > MAX_PAIRS)
        return;

    /* If the numbers explain more, nothing moved: work went from one line to another. */
    const struct group **alike = memory_zeroed(before_count, sizeof(const struct group *));
    match_by_likeness(alike, sides);
    if (count_same_columns(alike, sides) >= count_same_columns(partners, sides))
        memcpy(partners, alike, before_count * sizeof(const struct group *));
    free(alike);
}
