#include "profile/excerpt.h"

#include "base/containers.h"
#include "base/macros.h"

static void bring_forward(uint64_t *time_ns, uint64_t by_ns)
{
    *time_ns -= MIN(*time_ns, by_ns);
}

/* Returns each one's new row, plus 1; 0 for one that is dropped. The caller frees that. */
static uint64_t *keep_processes(struct profile *profile, uint64_t pid, uint64_t start_ns)
{
    uint64_t *rows = memory_zeroed(arrlenu(profile->processes), sizeof *rows);
    arreach (interval, profile->intervals)
        rows[interval->usage.process] = 1;
    size_t kept = 0;
    for (size_t i = 0; i < arrlenu(profile->processes); i++) {
        struct process process = profile->processes[i];
        bool is_wanted = process.pid == pid;
        process.is_launched = is_wanted;
        for (size_t parent = 0; rows[i] && !is_wanted && parent < kept; parent++)
            is_wanted = profile->processes[parent].pid == process.parent_pid;
        rows[i] = rows[i] && is_wanted ? kept + 1 : 0;
        bring_forward(&process.start_ns, start_ns);
        bring_forward(&process.end_ns, start_ns);
        if (rows[i])
            profile->processes[kept++] = process;
    }
    arrsetlen(profile->processes, kept);
    return rows;
}

void profile_make_excerpt(struct profile *profile, uint64_t pid)
{
    uint64_t start_ns = UINT64_MAX, end_ns = 0;
    arreach (interval, profile->intervals) {
        start_ns = MIN(start_ns, interval->usage.start_ns);
        end_ns = MAX(end_ns, interval->usage.end_ns);
    }
    start_ns = MIN(start_ns, end_ns);
    uint64_t *rows = keep_processes(profile, pid, start_ns);
    size_t kept = 0;
    arreach (interval, profile->intervals) {
        struct usage *usage = &interval->usage;
        if (!rows[usage->process]) {
            interval_free(interval);
            continue;
        }
        usage->process = rows[usage->process] - 1;
        bring_forward(&usage->start_ns, start_ns);
        bring_forward(&usage->end_ns, start_ns);
        if (usage->census_ns)
            usage->census_ns = MAX(usage->census_ns, start_ns + 1) - start_ns;
        arreach (pause, interval->pauses)
            bring_forward(&pause->start_ns, start_ns);
        profile->intervals[kept++] = *interval;
    }
    arrsetlen(profile->intervals, kept);
    free(rows);

    struct session *session = &profile->session;
    session->started_unix_ns += start_ns;
    session->wall_ns = end_ns - start_ns;
    session->is_attached = session->is_excerpt = true;
    if (kept)
        session->command = profile->processes[0].command;
}
