#include "profile/profile.h"

#include "base/containers.h"
#include "base/macros.h"
#include "base/text.h"
#include "profile/row_index.h"

#include <stdarg.h>
#include <stdio.h>

/* Each table is indexed up to a mark, so that loading a file pays nothing for the index. */
struct profile_index {
    struct {
        char *key;
        uint64_t value;
    } * strings;
    size_t indexed_strings;
    struct row_index frames;
    /* Most stacks have one callee, added right after them. Only the others need the index. */
    uint32_t *first_callees; /* stb_ds array, by stack */
    struct row_index stacks;
    struct {
        uint64_t key; /* process */
        size_t value;
    } * sums; /* where profile_add_totals keeps its interval */
};

#define TABLE_OF(array) ((struct row_table){array, sizeof *(array)})

void profile_init(struct profile *profile)
{
    *profile = (struct profile){.index = memory_zeroed(1, sizeof *profile->index)};
    arrput(profile->strings, memory_zeroed(1, 1));
    arrput(profile->frames, (struct frame){0});
    arrput(profile->stacks, (struct stack){0});
}

void profile_free(struct profile *profile)
{
    if (profile->index) {
        shfree(profile->index->strings);
        free(profile->index->frames.slots);
        free(profile->index->stacks.slots);
        arrfree(profile->index->first_callees);
        hmfree(profile->index->sums);
        free(profile->index);
    }
    arreach (string, profile->strings)
        free(*string);
    arreach (interval, profile->intervals)
        interval_free(interval);
    arrfree(profile->strings);
    arrfree(profile->frames);
    arrfree(profile->stacks);
    arrfree(profile->processes);
    arrfree(profile->gaps);
    arrfree(profile->intervals);
    *profile = (struct profile){0};
}

uint64_t profile_intern_string(struct profile *profile, const char *text)
{
    struct profile_index *index = profile->index;
    for (; index->indexed_strings < arrlenu(profile->strings); index->indexed_strings++)
        shput(index->strings, profile->strings[index->indexed_strings], index->indexed_strings);

    ptrdiff_t found = shgeti(index->strings, text);
    if (found >= 0)
        return index->strings[found].value;
    char *printable = text_printable(text);
    found = shgeti(index->strings, printable);
    if (found >= 0) {
        free(printable);
        return index->strings[found].value;
    }
    arrput(profile->strings, printable);
    return arrlenu(profile->strings) - 1;
}

uint64_t profile_intern_frame(struct profile *profile, struct frame frame)
{
    struct row_index *index = &profile->index->frames;
    while (index->row_count + 1 < arrlenu(profile->frames))
        row_index_add(index, TABLE_OF(profile->frames), (uint32_t)index->row_count + 1);

    uint32_t found = row_index_find(index, TABLE_OF(profile->frames), &frame);
    if (found)
        return found;
    arrput(profile->frames, frame);
    return arrlenu(profile->frames) - 1;
}

static void index_stacks(struct profile *profile)
{
    struct profile_index *index = profile->index;
    for (size_t next; (next = arrlenu(index->first_callees)) < arrlenu(profile->stacks);) {
        arrput(index->first_callees, 0);
        uint32_t *first = &index->first_callees[profile->stacks[next].caller];
        if (*first)
            row_index_add(&index->stacks, TABLE_OF(profile->stacks), (uint32_t)next);
        else
            *first = (uint32_t)next;
    }
}

uint64_t profile_find_stack(struct profile *profile, uint64_t frame, uint64_t caller)
{
    index_stacks(profile);
    uint32_t first = profile->index->first_callees[caller];
    if (!first || profile->stacks[first].frame == frame)
        return first;
    return row_index_find(&profile->index->stacks, TABLE_OF(profile->stacks),
                          &(struct stack){.frame = frame, .caller = caller});
}

uint64_t profile_intern_stack(struct profile *profile, uint64_t frame, uint64_t caller)
{
    uint64_t found = profile_find_stack(profile, frame, caller);
    if (found)
        return found;
    arrput(profile->stacks, ((struct stack){.frame = frame, .caller = caller}));
    return arrlenu(profile->stacks) - 1;
}

void profile_add_gap(struct profile *profile, const char *format, ...)
{
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);

    struct gap added = {.text = profile_intern_string(profile, text)};
    arreach (gap, profile->gaps)
        if (gap->text == added.text)
            return;
    arrput(profile->gaps, added);
}

void profile_add_totals(struct profile *profile, const struct interval *interval)
{
    uint64_t process = interval->usage.process;
    if (hmgeti(profile->index->sums, process) < 0) {
        hmput(profile->index->sums, process, arrlenu(profile->intervals));
        arrput(profile->intervals, (struct interval){0});
    }
    interval_add_totals(&profile->intervals[hmget(profile->index->sums, process)], interval);
}
