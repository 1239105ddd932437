#include "symbols/address_order.h"

#include "base/memory.h"

#include <string.h>

enum { DIGIT_BITS = 11, DIGIT_VALUES = 1 << DIGIT_BITS, DIGITS = 3 };

static uint32_t digit_of(struct addressed entry, int place)
{
    return (entry.address >> place * DIGIT_BITS) % DIGIT_VALUES;
}

void address_order_sort(struct addressed *entries, size_t count)
{
    if (count == 0)
        return;
    uint32_t starts[DIGITS][DIGIT_VALUES + 1] = {0};
    for (size_t i = 0; i < count; i++)
        for (int place = 0; place < DIGITS; place++)
            starts[place][digit_of(entries[i], place) + 1]++;
    struct addressed *spare = memory_resident(count * sizeof *spare);
    for (int place = 0; place < DIGITS; place++) {
        const struct addressed *from = place % 2 ? spare : entries;
        struct addressed *to = place % 2 ? entries : spare;
        for (size_t digit = 1; digit < DIGIT_VALUES; digit++)
            starts[place][digit] += starts[place][digit - 1];
        for (size_t i = 0; i < count; i++)
            to[starts[place][digit_of(from[i], place)]++] = from[i];
    }
    memcpy(entries, spare, count * sizeof *spare);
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
