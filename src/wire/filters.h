/* The seccomp filters of a process, which may kill it for a system call that it would never make
 * itself. Whoever makes a call on its behalf asks here first. */
#pragma once

#include <linux/filter.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { FILTERS_MAX_COUNT = 32, FILTERS_MAX_RULES = 4096 };

struct filters {
    uint32_t has_unknown; /* one could not be read, so every call counts as forbidden */
    _Atomic uint32_t count;
    uint16_t ends[FILTERS_MAX_COUNT];
    struct sock_filter rules[FILTERS_MAX_RULES];
};

/* `rules` may be anything. One writer at a time. */
void filters_add(struct filters *filters, const struct sock_filter *rules, size_t rule_count);

/* Whether the kernel would simply carry the call out. */
bool filters_allow(const struct filters *filters, long number, const long arguments[6]);
