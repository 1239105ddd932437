#include "record/snapshots.h"

#include "base/clock.h"
#include "base/containers.h"
#include "base/procfs.h"
#include "snapshot/snapshot.h"

enum { POLL_MS = 5 };

/* A copy, frozen until its turn comes to be read. */
struct waiting_capture {
    struct capture *capture;
    size_t process;
    enum snapshot_moment moment;
};

static bool note_failure(struct snapshots *snapshots, pid_t pid, const struct error *cause)
{
    error_set(&snapshots->failure, "cannot take a snapshot of %d: %.900s", pid, cause->message);
    snapshots->failure.is_passing = cause->is_passing;
    return false;
}

/* As analysis/holders.h chooses. */
static void keep_if_shown(struct snapshots *snapshots, const struct heap_snapshot *snapshot,
                          struct heap_graph *graph)
{
    uint64_t bytes = retained_bytes(&snapshot->live) + snapshot->lost_fiber_bytes;
    if (snapshot->moment == MOMENT_ASKED || bytes >= snapshots->shown_bytes) {
        struct heap_graph earlier = snapshots->graph;
        snapshots->graph = *graph;
        snapshots->shown_bytes = bytes;
        *graph = earlier;
    }
    graph_free(graph);
}

static bool read_capture(struct snapshots *snapshots, struct waiting_capture waiting,
                         struct progress progress)
{
    pid_t pid = waiting.capture->pid;
    uint64_t at_ns =
        waiting.capture->taken_ns - MIN(snapshots->origin_ns, waiting.capture->taken_ns);
    struct interval interval = {
        .usage = {.process = waiting.process, .start_ns = at_ns, .end_ns = at_ns}};
    struct heap_graph graph = {0};
    struct snapshot_request request = {snapshots->profile, progress,
                                       snapshots->keeps_graph ? &graph : NULL};
    struct error cause;
    if (!snapshot_read(&interval, waiting.capture, &request, &cause))
        return note_failure(snapshots, pid, &cause);
    interval.snapshots->moment = waiting.moment;
    keep_if_shown(snapshots, interval.snapshots, &graph);
    snapshots->count++;
    snapshots->on_interval(snapshots->context, &interval);
    interval_free(&interval);
    return true;
}

static void add_process(struct profile *profile, const struct capture *capture)
{
    struct procfs_text program = procfs_link("/proc/%d/exe", capture->copy.space.pid);
    /* The command line is left out, since it is the program's data too. */
    struct process process = {.pid = (uint64_t)capture->pid,
                              .parent_pid = (uint64_t)procfs_status_number(capture->pid, "PPid"),
                              .program = profile_intern_string(profile, program.text),
                              .command = profile_intern_string(profile, program.text),
                              .ocaml_version =
                                  profile_intern_string(profile, capture->subject.layout->version),
                              .status = PROCESS_TOTALS,
                              .is_launched = true};
    memset(&process.parameters, 0xff, sizeof process.parameters); /* PARAMETER_ABSENT */
    arrput(profile->processes, process);
    profile->session = (struct session){.command = process.command,
                                        .started_unix_ns = clock_ns(CLOCK_REALTIME),
                                        .is_finished = true,
                                        .is_attached = true};
}

static bool try_now(struct snapshots *snapshots, pid_t pid, struct error *err)
{
    struct profile *profile = snapshots->profile;
    struct error cause;
    struct capture *capture = capture_take(pid, &snapshots->progress, &cause);
    if (capture && !profile->processes) {
        snapshots->origin_ns = capture->taken_ns;
        add_process(profile, capture);
    }
    if (capture)
        profile->session.wall_ns = profile->processes->end_ns =
            capture->taken_ns - snapshots->origin_ns;
    bool ok = capture ? read_capture(snapshots, (struct waiting_capture){capture, 0, MOMENT_ASKED},
                                     snapshots->progress)
                      : note_failure(snapshots, pid, &cause);
    *err = snapshots->failure;
    return ok;
}

bool snapshots_take_now(struct snapshots *snapshots, pid_t pid, struct error *err)
{
    enum { MOST_TRIES = 8 };
    for (int tries = 1; !try_now(snapshots, pid, err); tries++)
        if (tries == MOST_TRIES || !err->is_passing)
            return false;
    return true;
}

static uint64_t own_resident_bytes(pid_t pid)
{
    return (uint64_t)procfs_status_number(pid, "RssAnon") << 10;
}

static void report_failure(struct snapshots *snapshots)
{
    profile_add_gap(snapshots->profile, "gcblame %s.", snapshots->failure.message);
}

/* Of two that were taken as memory grew, only the later is worth reading. */
static struct capture *capture_now(struct snapshots *snapshots, struct recorded_process target,
                                   enum snapshot_moment moment)
{
    for (ptrdiff_t at = arrlen(snapshots->waiting) - 1; at >= 0 && moment == MOMENT_GROWN; at--) {
        if (snapshots->waiting[at].moment == MOMENT_GROWN) {
            capture_end(snapshots->waiting[at].capture);
            arrdel(snapshots->waiting, at);
        }
    }
    snapshots->has_tried = true;
    snapshots->last_process = target.process;
    snapshots->last_resident_bytes =
        MAX(snapshots->last_resident_bytes, own_resident_bytes(target.pid));
    struct error cause;
    struct capture *capture = capture_take(target.pid, &(struct progress){0}, &cause);
    snapshots->last_ns = clock_now_ns() - snapshots->origin_ns;
    if (capture) {
        arrput(snapshots->waiting, ((struct waiting_capture){capture, target.process, moment}));
        return capture;
    }
    note_failure(snapshots, target.pid, &cause);
    if (moment != MOMENT_GROWN || own_resident_bytes(target.pid)) /* else it has just ended */
        report_failure(snapshots);
    return NULL;
}

/* The native process with most memory; or the one that was attached to. Its pid is 0 if none runs.
 */
static struct recorded_process choose_target(const struct snapshots *snapshots,
                                             uint64_t *resident_bytes)
{
    struct recorded_process *running = recorder_running(snapshots->recorder), chosen = {0};
    *resident_bytes = 0;
    arreach (each, running) {
        const struct process *process = &snapshots->profile->processes[each->process];
        uint64_t bytes = process->is_bytecode ? 1 : own_resident_bytes(each->pid);
        if (bytes > *resident_bytes && (snapshots->time != AT_BOTH_ENDS || process->is_launched)) {
            *resident_bytes = bytes;
            chosen = *each;
        }
    }
    arrfree(running);
    return chosen;
}

/* A snapshot for each fifth that memory grows, and one when it has come to rest, keep near its
 * peak. Live data can also grow within a heap that does not, so there is one whenever the time
 * doubles. */
static bool has_grown(struct snapshots *snapshots, uint64_t now_ns, uint64_t bytes)
{
    enum { LEAST_BYTES = 8 << 20, NOISE_BYTES = 256 << 10 };
    if (bytes > snapshots->polled_bytes + NOISE_BYTES || bytes < snapshots->polled_bytes) {
        snapshots->polled_bytes = bytes;
        snapshots->polled_since_ns = now_ns;
    }
    uint64_t last_bytes = snapshots->last_resident_bytes;
    bool is_resting = now_ns - snapshots->polled_since_ns > 100 * NS_PER_MS &&
                      now_ns - snapshots->last_ns > now_ns / 8;
    return bytes > MAX(last_bytes / 5 * 6, LEAST_BYTES) ||
           (is_resting && bytes > last_bytes + last_bytes / 100) ||
           (!snapshots->waiting && now_ns > MAX(2 * snapshots->last_ns, NS_PER_S));
}

static void step(struct snapshots *snapshots, int timeout_ms)
{
    if (snapshots->is_over)
        return;
    snapshots->is_over = !recorder_step(snapshots->recorder, timeout_ms);
    uint64_t now_ns = clock_now_ns() - snapshots->origin_ns, bytes;
    bool is_asked = snapshots->time == AT_BOTH_ENDS ? !snapshots->has_tried || snapshots->is_over
                    : snapshots->time == AT_GIVEN
                        ? !snapshots->has_tried && now_ns >= snapshots->at_ns
                        : false;
    if (!is_asked && (snapshots->time != AT_PEAK || snapshots->is_over))
        return;
    struct recorded_process target = choose_target(snapshots, &bytes);
    if (target.pid && (is_asked || (!snapshots->profile->processes[target.process].is_bytecode &&
                                    has_grown(snapshots, now_ns, bytes))))
        capture_now(snapshots, target, is_asked ? MOMENT_ASKED : MOMENT_GROWN);
}

static void step_while_reading(void *context, enum heap_stage stage, size_t blocks)
{
    struct snapshots *snapshots = context;
    step(snapshots, 0);
    if (snapshots->is_over)
        progress_count(&snapshots->progress, stage, 0, blocks);
}

static void read_next(struct snapshots *snapshots)
{
    struct waiting_capture next = snapshots->waiting[0];
    arrdel(snapshots->waiting, 0);
    if (!arrlen(snapshots->waiting))
        arrfree(snapshots->waiting);
    if (read_capture(snapshots, next, (struct progress){step_while_reading, snapshots}))
        return;
    if (!snapshots->is_over && snapshots->failure.is_passing) {
        snapshots->has_tried = false; /* so another is due */
        snapshots->last_resident_bytes = 0;
    } else {
        report_failure(snapshots);
    }
}

bool snapshots_step(struct snapshots *snapshots, struct recorder *recorder)
{
    snapshots->recorder = recorder;
    snapshots->origin_ns = recorder_origin_ns(recorder);
    step(snapshots, POLL_MS);
    if (arrlen(snapshots->waiting) && !snapshots->is_over)
        read_next(snapshots);
    return !snapshots->is_over;
}

/* Of the many small processes of a build, most are not worth a snapshot. */
void snapshots_hear_exit(struct snapshots *snapshots, pid_t pid, size_t process, uint64_t exit_ns)
{
    uint64_t bytes = own_resident_bytes(pid), last_bytes = snapshots->last_resident_bytes;
    if (process != snapshots->last_process && !snapshots->profile->processes[process].is_launched &&
        bytes <= last_bytes / 5 * 6)
        return;
    uint64_t earliest_ns = snapshots->origin_ns + snapshots->last_ns;
    struct capture *capture =
        capture_now(snapshots, (struct recorded_process){pid, process}, MOMENT_EXIT);
    /* Its wait for gcblame must not pass for a time in which it had stopped growing. */
    if (capture)
        capture->taken_ns = MIN(MAX(exit_ns, earliest_ns), capture->taken_ns);
}

void snapshots_finish(struct snapshots *snapshots)
{
    snapshots->is_over = true;
    while (arrlen(snapshots->waiting))
        read_next(snapshots);
    arrfree(snapshots->waiting);
}
