#include "monitor/monitor.h"

#include "base/clock.h"
#include "base/containers.h"
#include "base/macros.h"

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
    monitor->memory = memory_unknown();
    monitor->open = (struct open_pauses){0};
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

/* After keep_latest_census. */
static void add_memory(struct monitor *monitor, const struct usage *usage)
{
    bool has_census =
        arrlen(monitor->censuses) && arrlast(monitor->censuses).usage.process == usage->process;
    struct live_level live =
        has_census ? memory_live_level(&arrlast(monitor->censuses)) : (struct live_level){0};
    struct memory_account account = memory_at(monitor->profile, usage, live);
    memory_add(&monitor->memory, &account);
}

/* What to show now, of a time that only grows. */
static int64_t due_ns(uint64_t ended_ns, uint64_t open_ns, int64_t ahead_ns)
{
    return MAX((int64_t)(ended_ns + open_ns) - ahead_ns, 0);
}

static void shift_time(struct monitor *monitor, const struct interval *interval)
{
    while (arrlenu(monitor->ahead) <= interval->usage.process)
        arrput(monitor->ahead, (struct time_shift){0});
    struct time_shift *ahead = &monitor->ahead[interval->usage.process], *shift = &monitor->latest;
    struct totals ended = {0};
    totals_add_interval(&ended, interval);
    shift->stopped_ns = due_ns(ended.stopped_ns, interval->open.stopped_ns, ahead->stopped_ns) -
                        (int64_t)ended.stopped_ns;
    ahead->stopped_ns += shift->stopped_ns;

    int64_t phase_ns[PHASE_COUNT], all_ns = 0;
    for (int phase = 0; phase < PHASE_COUNT; phase++)
        all_ns += phase_ns[phase] =
            due_ns(ended.phase_cpu_ns[phase], interval->open.phase_cpu_ns[phase],
                   ahead->phase_cpu_ns[phase]);
    /* The process's CPU clock can be a tick behind. GC time waits for it, except at the end. */
    double share =
        monitor->is_refreshing && all_ns ? share_of((double)ended.cpu_ns, (double)all_ns) : 1;
    for (int phase = 0; phase < PHASE_COUNT; phase++) {
        shift->phase_cpu_ns[phase] =
            (int64_t)(share * (double)phase_ns[phase]) - (int64_t)ended.phase_cpu_ns[phase];
        ahead->phase_cpu_ns[phase] += shift->phase_cpu_ns[phase];
    }
}

void monitor_add_totals(const struct monitor *monitor, struct totals *totals,
                        const struct interval *interval)
{
    totals_add_interval(totals, interval);
    totals->stopped_ns += (uint64_t)monitor->latest.stopped_ns;
    for (int phase = 0; phase < PHASE_COUNT; phase++) {
        totals->phase_cpu_ns[phase] += (uint64_t)monitor->latest.phase_cpu_ns[phase];
        totals->gc_cpu_ns += (uint64_t)monitor->latest.phase_cpu_ns[phase];
    }
}

void monitor_take(struct monitor *monitor, struct interval *interval)
{
    shift_time(monitor, interval);
    if (monitor->is_refreshing) {
        monitor->processes++;
        monitor->heap_words += interval->usage.heap_words;
        monitor->open.stopped_ns += interval->open.stopped_ns;
        for (int phase = 0; phase < PHASE_COUNT; phase++)
            monitor->open.phase_cpu_ns[phase] += interval->open.phase_cpu_ns[phase];
        keep_latest_census(monitor, interval);
        add_memory(monitor, &interval->usage);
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
    arrfree(monitor->ahead);
}
