/* A large program has some hundred thousand descriptors and symbols, and waits while they are
 * sorted; qsort would take most of that time. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct addressed {
    uint32_t address;
    uint32_t item;
};

void address_order_sort(struct addressed *entries, size_t count);

/* The last entry at or below `address`, or NULL. */
const struct addressed *address_order_find(const struct addressed *entries, size_t count,
                                           uint64_t address);
