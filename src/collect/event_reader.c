#include "collect/event_reader.h"

#include "base/containers.h"
#include "base/macros.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

/* `field` counts from 1, as in proc(5), and comes after the name. 0 if it is not there. */
static uint64_t status_field(const char *status, int field)
{
    const char *at = strrchr(status, ')');
    for (int passed = 2; at && passed < field; passed++)
        at = strchr(at + 1, ' ');
    return at ? strtoull(at, NULL, 10) : 0;
}

void event_reader_note_start(struct event_reader *reader, const struct cpu_settings *settings,
                             pid_t pid)
{
    enum { MINOR_FAULTS_FIELD = 10, MAJOR_FAULTS_FIELD = 12 };
    char path[32], status[512] = "";
    snprintf(path, sizeof path, "/proc/%d/stat", pid);
    FILE *file = settings->event_count ? fopen(path, "re") : NULL;
    if (!file)
        return;
    status[fread(status, 1, sizeof status - 1, file)] = '\0';
    fclose(file);
    for (uint32_t event = 0; event < settings->event_count; event++) {
        const struct event_kind *kind = &settings->events[event];
        if (kind->type != PERF_TYPE_SOFTWARE)
            continue;
        bool is_any = kind->config == PERF_COUNT_SW_PAGE_FAULTS;
        if (is_any || kind->config == PERF_COUNT_SW_PAGE_FAULTS_MIN)
            reader->at_start[event] += status_field(status, MINOR_FAULTS_FIELD);
        if (is_any || kind->config == PERF_COUNT_SW_PAGE_FAULTS_MAJ)
            reader->at_start[event] += status_field(status, MAJOR_FAULTS_FIELD);
    }
}

void event_reader_hold(struct event_reader *reader, uint32_t event, int descriptor)
{
    enum { MAX_COUNTERS = 1 << 15 };
    uint64_t id;
    if (arrlen(reader->counters) < MAX_COUNTERS && ioctl(descriptor, PERF_EVENT_IOC_ID, &id) == 0)
        arrput(reader->counters,
               ((struct held_counter){event, fcntl(descriptor, F_DUPFD_CLOEXEC, 0)}));
}

uint64_t event_value_scaled(struct event_value reading)
{
    if (reading.running_ns == 0 || reading.running_ns >= reading.enabled_ns)
        return reading.count;
    unsigned __int128 scaled =
        (unsigned __int128)reading.count * reading.enabled_ns / reading.running_ns;
    return (uint64_t)MIN(scaled, UINT64_MAX);
}

/* An estimate can step back a little, and what was delivered cannot be taken back. */
static uint64_t catch_up(uint64_t *delivered, uint64_t now, uint64_t most)
{
    uint64_t gained = MIN(now - MIN(now, *delivered), most);
    *delivered += gained;
    return gained;
}

void event_reader_collect(struct event_reader *reader, uint32_t event, uint64_t name,
                          const struct event_value by_phase[PHASE_COUNT], struct interval *out)
{
    struct event_count row = {.event = name}, *delivered = &reader->delivered[event];
    uint64_t total = reader->at_start[event];
    arreach (counter, reader->counters) {
        struct event_value reading;
        if (counter->event != event ||
            read(counter->descriptor, &reading, sizeof reading) != sizeof reading)
            continue;
        total += event_value_scaled(reading);
        reader->has_run[event] |= reading.running_ns > 0;
        row.is_scaled |= reading.running_ns < reading.enabled_ns;
    }
    if (!reader->has_run[event])
        return;
    /* A phase is published when it ends, so a long one may be in totals that were delivered. */
    uint64_t in_phases = 0;
    for (int phase = 0; phase < PHASE_COUNT; phase++)
        in_phases += delivered->by_phase[phase];
    row.total = catch_up(&delivered->total, total, UINT64_MAX);
    for (int phase = 0; phase < PHASE_COUNT; phase++) {
        row.is_scaled |= by_phase[phase].running_ns < by_phase[phase].enabled_ns;
        in_phases += row.by_phase[phase] =
            catch_up(&delivered->by_phase[phase], event_value_scaled(by_phase[phase]),
                     delivered->total - in_phases);
    }
    arrput(out->events, row);
}

void event_reader_free(struct event_reader *reader)
{
    arreach (counter, reader->counters)
        close(counter->descriptor);
    arrfree(reader->counters);
}
