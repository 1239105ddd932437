#include "serve/profiles.h"

#include "base/clock.h"
#include "base/containers.h"
#include "output/export/pprof.h"

#include <microhttpd.h>
#include <string.h>

/* Blame is better the more collections a batch has, and memory is smaller the fewer. */
static const uint64_t longest_batch_ns = 10 * NS_PER_S, shortest_batch_ns = NS_PER_S;
static const size_t largest_batch_bytes = 4 << 20;

/* However hard clients ask, profiles take at most a tenth of a core. */
enum { REST_PER_WORK = 9 };
static const uint64_t shortest_rest_ns = 20 * NS_PER_MS;

static const struct endpoint {
    const char *name;
    uint64_t default_seconds; /* 0 for all time since the start */
    enum metric metrics[3];
    size_t metric_count;
} endpoints[] = {
    {"allocs", 0, {METRIC_WORDS, METRIC_PROMOTED_WORDS, METRIC_OFF_HEAP_BYTES}, 3},
    {"promoted", 0, {METRIC_PROMOTED_WORDS}, 1},
    {"off-heap", 0, {METRIC_OFF_HEAP_BYTES}, 1},
    {"heap", 0, {METRIC_LIVE_WORDS, METRIC_WORDS}, 2},
    {"gc", 0, {METRIC_GC_NS}, 1},
    {"profile", 30, {METRIC_CPU}, 1},
};

/* What allocs is without ?seconds=. A collector subtracts only Go's own types from one scrape to
 * the next, and would count any other total again each time. */
static const struct endpoint all_allocs = {"allocs", 0, {METRIC_WORDS, METRIC_LIVE_WORDS}, 2},
                             all_allocs_before_census = {"allocs", 0, {METRIC_WORDS}, 1};

/* A request that waits. */
struct query {
    struct http_request *request;
    const struct endpoint *endpoint;
    uint64_t seconds;
    uint64_t due_ns; /* when it next needs work */
    bool is_collecting;
    struct stack_sums sums;
};

static bool shows_live(const struct endpoint *endpoint)
{
    return endpoint->metrics[0] == METRIC_LIVE_WORDS;
}

static void settle(struct profiles *profiles)
{
    profiles->settled_ns = clock_now_ns();
    if (!profiles->unsettled.intervals)
        return;
    struct analysis analysis;
    history_analyse(&analysis, &profiles->unsettled, profiles->monitor, NULL);
    history_free(&profiles->unsettled);
    struct batch batch;
    batch_compute(&batch, &analysis);
    analysis_free(&analysis);
    stack_sums_add(&profiles->since_start, profiles->monitor->profile, &batch);
    arreach (query, profiles->queries)
        if (query->is_collecting)
            stack_sums_add(&query->sums, profiles->monitor->profile, &batch);
    stack_table_free(&batch.table);
}

void profiles_take(struct profiles *profiles, struct interval *interval)
{
    history_take(&profiles->unsettled, interval);
    if (profiles->unsettled.size_bytes > largest_batch_bytes)
        settle(profiles);
}

static bool parse_seconds(const struct http_request *request, uint64_t *out)
{
    const char *text = http_parameter(request, "seconds");
    if (!text || !*text)
        return true;
    *out = strtoul(text, NULL, 10);
    return !text[strspn(text, "0123456789")] && *out >= 1 && *out <= PROFILES_MAX_SECONDS;
}

static void remove_query(struct profiles *profiles, struct query *query)
{
    stack_sums_free(&query->sums);
    ptrdiff_t at = query - profiles->queries;
    arrdel(profiles->queries, at);
}

static void remove_abandoned(struct profiles *profiles)
{
    for (ptrdiff_t at = arrlen(profiles->queries) - 1; at >= 0; at--) {
        struct query *query = &profiles->queries[at];
        if (query->is_collecting && http_is_abandoned(query->request)) {
            http_refuse(query->request, MHD_HTTP_BAD_REQUEST, "the client closed its connection");
            remove_query(profiles, query);
        }
    }
}

bool profiles_ask(struct profiles *profiles, struct http_request *request, const char *name)
{
    const struct endpoint *endpoint = NULL;
    for (size_t i = 0; i < COUNT_OF(endpoints); i++)
        if (strcmp(endpoints[i].name, name) == 0)
            endpoint = &endpoints[i];
    if (!endpoint)
        return false;
    struct query query = {request, endpoint, endpoint->default_seconds, .due_ns = clock_now_ns()};
    if (!parse_seconds(request, &query.seconds))
        http_refuse(request, MHD_HTTP_BAD_REQUEST, "seconds must be a whole number from 1 to %d",
                    PROFILES_MAX_SECONDS);
    else if (arrlen(profiles->queries) >= PROFILES_MAX_WAITING)
        http_refuse(request, MHD_HTTP_TOO_MANY_REQUESTS,
                    "%d profiles are being made already; ask again when one is done",
                    PROFILES_MAX_WAITING);
    else
        arrput(profiles->queries, query);
    return true;
}

/* Why an empty profile would be a wrong one; else NULL. */
static const char *obstacle(const struct monitor *monitor, const struct endpoint *endpoint)
{
    bool has_lines = false;
    arreach (process, monitor->profile->processes)
        has_lines |= process->status == PROCESS_LINES;
    if (!has_lines)
        return monitor_main_process(monitor) ? "the program is bytecode, and lines need native code"
                                             : "no OCaml program is being profiled yet";
    if (shows_live(endpoint) && !monitor->censuses)
        return "live data is known only once a major cycle has finished; ask again later";
    return NULL;
}

static void answer(const struct profiles *profiles, const struct query *query,
                   const struct stack_sums *sums)
{
    struct analysis rises, falls;
    stack_sums_analysis(&rises, sums, profiles->monitor, 1);
    stack_sums_analysis(&falls, sums, profiles->monitor, -1);
    char *body;
    size_t size;
    FILE *out = open_memstream(&body, &size);
    pprof_write(out, &rises,
                &(struct pprof_options){.metrics = query->endpoint->metrics,
                                        .metric_count = query->endpoint->metric_count,
                                        .minus = &falls,
                                        .ended_unix_ns = clock_ns(CLOCK_REALTIME),
                                        .is_running_total = !query->seconds});
    fclose(out);
    http_answer(query->request, "application/octet-stream", body, size);
    analysis_free(&rises);
    analysis_free(&falls);
}

/* Returns whether the query is done. */
static bool advance(struct profiles *profiles, struct query *query)
{
    const struct monitor *monitor = profiles->monitor;
    if (query->seconds || clock_now_ns() - profiles->settled_ns >= shortest_batch_ns) {
        monitor_refresh(profiles->monitor);
        settle(profiles);
    }
    const char *reason = obstacle(monitor, query->endpoint);
    if (reason) {
        http_refuse(query->request, MHD_HTTP_SERVICE_UNAVAILABLE, "%s", reason);
        return true;
    }
    if (query->endpoint == endpoints && !query->seconds)
        query->endpoint = monitor->censuses ? &all_allocs : &all_allocs_before_census;
    bool has_live = shows_live(query->endpoint) || query->endpoint == &all_allocs;
    if (query->seconds && !query->is_collecting) {
        query->is_collecting = true;
        query->due_ns = monitor->refreshed_ns + query->seconds * NS_PER_S;
        if (has_live)
            stack_sums_add_live(&query->sums, monitor, -1);
        return false;
    }
    struct stack_sums *sums = query->seconds ? &query->sums : &profiles->since_start;
    if (has_live)
        stack_sums_add_live(sums, monitor, 1);
    answer(profiles, query, sums);
    if (has_live)
        stack_sums_add_live(sums, monitor, -1); /* a level must not add up */
    return true;
}

static struct query *next_query(const struct profiles *profiles)
{
    struct query *next = NULL;
    arreach (query, profiles->queries)
        if (!next || query->due_ns < next->due_ns)
            next = query;
    return next;
}

void profiles_limit_wait(const struct profiles *profiles, int *wait_ms)
{
    const struct query *next = next_query(profiles);
    if (!next)
        return;
    uint64_t now_ns = clock_now_ns(), due_ns = MAX(next->due_ns, profiles->rest_until_ns);
    *wait_ms = MIN(*wait_ms, (int)howmany(due_ns - MIN(due_ns, now_ns), NS_PER_MS));
}

void profiles_work(struct profiles *profiles)
{
    remove_abandoned(profiles);
    struct query *next = next_query(profiles);
    if (next && clock_now_ns() >= MAX(next->due_ns, profiles->rest_until_ns)) {
        uint64_t cpu_before_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
        if (advance(profiles, next))
            remove_query(profiles, next);
        uint64_t spent_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_before_ns;
        profiles->rest_until_ns = clock_now_ns() + MAX(REST_PER_WORK * spent_ns, shortest_rest_ns);
    } else if (history_span_ns(&profiles->unsettled) >= longest_batch_ns) {
        settle(profiles);
    }
}

void profiles_free(struct profiles *profiles)
{
    arreach (query, profiles->queries) {
        http_refuse(query->request, MHD_HTTP_SERVICE_UNAVAILABLE,
                    "the recording ended before this profile was done");
        stack_sums_free(&query->sums);
    }
    arrfree(profiles->queries);
    history_free(&profiles->unsettled);
    stack_sums_free(&profiles->since_start);
}
