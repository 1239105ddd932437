#include "serve/exporter.h"

#include "base/clock.h"
#include "base/containers.h"
#include "base/memory.h"
#include "output/export/prometheus.h"
#include "serve/profiles.h"

#include <microhttpd.h>
#include <string.h>

/* A scrape reads the agents afresh, so that its figures are as of its timestamp. */
static const uint64_t freshness_ns = 50 * NS_PER_MS;

static const char profiles_path[] = "/debug/pprof/";

struct exporter {
    struct http_server *server;
    struct monitor *monitor;
    bool has_lines;
    struct metrics metrics;
    struct profiles profiles;
};

static void answer_metrics(struct exporter *exporter, struct http_request *request)
{
    struct monitor *monitor = exporter->monitor;
    if (clock_now_ns() - monitor->refreshed_ns > freshness_ns)
        monitor_refresh(monitor);
    exporter->metrics.processes = monitor->processes;
    exporter->metrics.memory = monitor->memory;
    char *body;
    size_t size;
    FILE *out = open_memstream(&body, &size);
    metrics_write(out, &exporter->metrics, monitor->profile, monitor_main_process(monitor));
    fclose(out);
    http_answer(request, METRICS_CONTENT_TYPE, body, size);
}

static void answer_index(const struct exporter *exporter, struct http_request *request)
{
    char *body = memory_format(
        "gcblame " GCBLAME_VERSION "\n\n"
        "/metrics              GC time, words, collections, heap and pauses, for Prometheus\n%s",
        exporter->has_lines ? "/debug/pprof/allocs   what was allocated\n"
                              "/debug/pprof/promoted what survived a minor collection\n"
                              "/debug/pprof/off-heap what custom blocks took outside the heap\n"
                              "/debug/pprof/heap     what was live at the last major cycle\n"
                              "/debug/pprof/gc       who causes the GC time\n"
                              "/debug/pprof/profile  CPU time, over the next 30 seconds\n\n"
                              "Add ?seconds=N to a profile for the next N seconds alone.\n"
                            : "");
    http_answer(request, "text/plain; charset=utf-8", body, strlen(body));
}

static void route(void *context, struct http_request *request, const char *path)
{
    struct exporter *exporter = context;
    size_t prefix_length = strlen(profiles_path);
    bool is_profile = strncmp(path, profiles_path, prefix_length) == 0;
    if (strcmp(path, "/metrics") == 0)
        answer_metrics(exporter, request);
    else if (is_profile && !exporter->has_lines)
        http_refuse(request, MHD_HTTP_NOT_FOUND, "profiles need gcblame serve --lines");
    else if (strcmp(path, "/") == 0 || strcmp(path, profiles_path) == 0)
        answer_index(exporter, request);
    else if (!is_profile || !profiles_ask(&exporter->profiles, request, path + prefix_length))
        http_refuse(request, MHD_HTTP_NOT_FOUND, "no such page; / lists them");
}

struct exporter *exporter_open(const char *address, struct monitor *monitor, bool has_lines,
                               struct error *err)
{
    struct exporter *exporter = memory_zeroed(1, sizeof *exporter);
    exporter->monitor = exporter->profiles.monitor = monitor;
    exporter->has_lines = has_lines;
    exporter->server = http_open(address, route, exporter, err);
    if (exporter->server)
        return exporter;
    free(exporter);
    return NULL;
}

void exporter_close(struct exporter *exporter)
{
    profiles_free(&exporter->profiles);
    http_close(exporter->server);
    free(exporter);
}

const char *exporter_url(const struct exporter *exporter)
{
    return http_url(exporter->server);
}

void exporter_end_recording(struct exporter *exporter)
{
    exporter->metrics.earlier_gaps += arrlenu(exporter->monitor->profile->gaps);
}

void exporter_take(struct exporter *exporter, struct interval *interval)
{
    monitor_add_totals(exporter->monitor, &exporter->metrics.totals, interval);
    metrics_add_pauses(&exporter->metrics, interval);
    if (exporter->has_lines)
        profiles_take(&exporter->profiles, interval);
}

void exporter_work(struct exporter *exporter, int *wait_ms)
{
    profiles_work(&exporter->profiles);
    http_work(exporter->server, wait_ms);
    profiles_limit_wait(&exporter->profiles, wait_ms);
}

int exporter_descriptor(const struct exporter *exporter)
{
    return http_descriptor(exporter->server);
}
