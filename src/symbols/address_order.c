#include "symbols/address_order.h"

#include "base/memory.h"

enum { DIGIT_BITS = 8, DIGIT_VALUES = 1 << DIGIT_BITS };

static void sort_by_digit(const struct addressed *from, struct addressed *to, size_t count,
                          int shift)
{
    size_t starts[DIGIT_VALUES + 1] = {0};
    for (size_t i = 0; i < count; i++)
        starts[(from[i].address >> shift) % DIGIT_VALUES + 1]++;
    for (size_t digit = 1; digit < DIGIT_VALUES; digit++)
        starts[digit] += starts[digit - 1];
    for (size_t i = 0; i < count; i++)
        to[starts[(from[i].address >> shift) % DIGIT_VALUES]++] = from[i];
}

void address_order_sort(struct addressed *entries, size_t count)
{
    struct addressed *spare = memory_zeroed(count, sizeof *spare);
    for (int shift = 0; shift < 32; shift += 2 * DIGIT_BITS) {
        sort_by_digit(entries, spare, count, shift);
        sort_by_digit(spare, entries, count, shift + DIGIT_BITS);
    }
    free(spare);
}

const struct addressed *address_order_find(const struct addressed *entries, size_t count,
                                           uint64_t address)
{
    if (count == 0 || entries->address > address)
        return NULL;
    for (; count > 1; count -= count / 2)
        if (entries[count / 2].address <= address)
            entries += count / 2;
    return entries;
}
