#include "analysis/alignment.h"

#include "analysis/names.h"
#include "base/containers.h"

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
    /* An allocation is not a call to the library, unless it is in the same place. */
    if (!a->via != !b->via && a->column != b->column && a->line != b->line)
        return 0;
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

static void match_function(const struct group **partners, struct sides sides)
{
    match_by_number(partners, sides);
    if (sides.before_count * sides.after_count > MAX_PAIRS)
        return;

    /* If the numbers explain more, nothing moved: work went from one line to another. */
    const struct group **alike = memory_zeroed(sides.before_count, sizeof(const struct group *));
    match_by_likeness(alike, sides);
    if (count_same_columns(alike, sides) >= count_same_columns(partners, sides))
        memcpy(partners, alike, sides.before_count * sizeof(const struct group *));
    free(alike);
}

/* A file's folder may differ between two checkouts. */
static int compare_owners(const struct group *a, const struct group *b, bool by_file)
{
    int by_name = strcmp(a->name, b->name);
    if (by_name || !by_file)
        return by_name;
    return strcmp(name_of_file(a->file ? a->file : ""), name_of_file(b->file ? b->file : ""));
}

int alignment_order(const void *left, const void *right)
{
    const struct group *a = left;
    const struct group *b = right;
    int by_owner = compare_owners(a, b, true);
    if (by_owner)
        return by_owner;
    if (a->line != b->line)
        return a->line < b->line ? -1 : 1;
    return strcmp(a->file ? a->file : "", b->file ? b->file : "");
}

const struct group *alignment_look_up(const struct group *rows, const struct group *row)
{
    return rows && row ? bsearch(row, rows, arrlenu(rows), sizeof *row, alignment_order) : NULL;
}

static size_t count_of_owner(const struct group *rows, size_t first, const struct group *owner,
                             bool by_file)
{
    size_t end = first;
    while (end < arrlenu(rows) && compare_owners(&rows[end], owner, by_file) == 0)
        end++;
    return end - first;
}

const struct group **alignment_of(const struct group *before, const struct group *after,
                                  bool are_lines)
{
    const struct group **partners = memory_zeroed(arrlenu(before), sizeof(const struct group *));
    for (size_t i = 0, j = 0; i < arrlenu(before);) {
        while (j < arrlenu(after) && compare_owners(&after[j], &before[i], are_lines) < 0)
            j++;
        size_t before_count = count_of_owner(before, i, &before[i], are_lines);
        size_t after_count = count_of_owner(after, j, &before[i], are_lines);
        if (after_count)
            match_function(partners + i,
                           (struct sides){before + i, after + j, before_count, after_count});
        i += before_count;
    }
    return partners;
}

static void match_the_rest(const struct group **partners, const struct group *before,
                           const struct group *after)
{
    bool *is_taken = memory_zeroed(arrlenu(after), sizeof *is_taken);
    struct group *rest_before = NULL;
    struct group *rest_after = NULL;
    for (size_t i = 0; i < arrlenu(before); i++) {
        if (partners[i])
            is_taken[partners[i] - after] = true;
        else
            arrput(rest_before, before[i]);
    }
    for (size_t j = 0; j < arrlenu(after); j++)
        if (!is_taken[j])
            arrput(rest_after, after[j]);

    const struct group **rest = alignment_of(rest_before, rest_after, true);
    for (size_t i = 0, next = 0; i < arrlenu(before); i++)
        if (!partners[i])
            partners[i] = alignment_look_up(after, rest[next++]);
    free(rest);
    arrfree(rest_before);
    arrfree(rest_after);
    free(is_taken);
}

const struct group **alignment_of_callers(const struct group *before, const struct group *after,
                                          const struct group *lines_before,
                                          const struct group *lines_after)
{
    const struct group **lines = alignment_of(lines_before, lines_after, true);
    const struct group **partners = memory_zeroed(arrlenu(before), sizeof(const struct group *));
    for (size_t i = 0; i < arrlenu(before); i++) {
        const struct group *own = alignment_look_up(lines_before, &before[i]);
        if (own && cost_value(&own->self, METRIC_WORDS) > 0)
            partners[i] = alignment_look_up(after, lines[own - lines_before]);
    }
    free(lines);
    match_the_rest(partners, before, after);
    return partners;
}
