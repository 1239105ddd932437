/* Answers /debug/pprof/: totals since the start, or with ?seconds= what the next seconds bring. */
#pragma once

#include "monitor/history.h"
#include "serve/http.h"
#include "serve/stack_sums.h"

enum { PROFILES_MAX_WAITING = 8, PROFILES_MAX_SECONDS = 300 };

/* The caller sets `monitor`, and zeroes the rest. */
struct profiles {
    struct monitor *monitor;
    struct history unsettled; /* not yet in any sums */
    struct stack_sums since_start;
    struct query *queries; /* stb_ds array, oldest first */
    uint64_t settled_ns;
    uint64_t rest_until_ns;
};

/* Keeps the interval, and zeroes the original. */
void profiles_take(struct profiles *profiles, struct interval *interval);

/* Refuses the request, or queues it for profiles_work. Returns false, and leaves it alone, if
 * there is no profile of that name. */
bool profiles_ask(struct profiles *profiles, struct http_request *request, const char *name);

/* Does at most one costly thing, so that the recorder soon has its turn. */
void profiles_work(struct profiles *profiles);

/* Lowers `*wait_ms` to when there is next work to do. */
void profiles_limit_wait(const struct profiles *profiles, int *wait_ms);

/* Refuses the requests that still wait. */
void profiles_free(struct profiles *profiles);
