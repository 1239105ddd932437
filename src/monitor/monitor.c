#include "monitor/monitor.h"

#include "base/clock.h"
#include "base/containers.h"

static void free_censuses(struct interval **censuses)
{
    arreach (census, *censuses)
        interval_free(census);
    arrfree(*censuses);
}

/* Nothing announces the end of a process, but only those that run have an interval to flush. */
void monitor_refresh(struct monitor *monitor)
{
    monitor->processes = monitor->heap_words = 0;
    monitor->former_censuses = monitor->censuses;
    monitor->censuses = NULL;
    monitor->is_refreshing = true;
    monitor->flush(monitor->context);
    monitor->is_refreshing = false;
    free_censuses(&monitor->former_censuses);
    monitor->refreshed_ns = clock_now_ns();
}

static void keep_census(struct monitor *monitor, struct interval *source)
{
    struct interval census = {
        .usage = {.process = source->usage.process, .census_ns = source->usage.census_ns},
        .live = source->live};
    arrput(monitor->censuses, census);
    source->live = NULL;
}

static void keep_latest_census(struct monitor *monitor, struct interval *interval)
{
    if (interval->usage.census_ns) {
        keep_census(monitor, interval);
        return;
    }
    arreach (former, monitor->former_censuses)
        if (former->usage.process == interval->usage.process)
            keep_census(monitor, former);
}

void monitor_take(struct monitor *monitor, struct interval *interval)
{
    if (monitor->is_refreshing) {
        monitor->processes++;
        monitor->heap_words += interval->usage.heap_words;
        keep_latest_census(monitor, interval);
    }
    arrfree(interval->live);
    interval->usage.census_ns = 0;
}

const struct process *monitor_main_process(const struct monitor *monitor)
{
    arreach (process, monitor->profile->processes)
        if (process->status != PROCESS_UNPROFILED)
            return process;
    return NULL;
}

void monitor_free(struct monitor *monitor)
{
    free_censuses(&monitor->censuses);
}
