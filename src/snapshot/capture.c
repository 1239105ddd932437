#include "snapshot/capture.h"

#include "base/clock.h"
#include "base/containers.h"
#include "base/procfs.h"
#include "ptrace/obstacles.h"
#include "ptrace/safe_point.h"
#include "snapshot/room.h"

#include <errno.h>
#include <sys/syscall.h>
#include <sys/wait.h>

/* The original, while it is stopped. */
struct visit {
    struct tracee tracee;
    struct subject subject;
    struct safe_point point;
    const struct progress *progress;
    sigset_t signal_mask;
};

static void wait_a_little(void *context)
{
    const struct visit *visit = context;
    if (!visit->tracee.threads) /* nothing is to lengthen a stop */
        progress_count(visit->progress, STAGE_STOPPING, 0, 0);
}

/* end_visit applies either way. */
static bool begin_visit(struct visit *visit, pid_t pid, struct error *err)
{
    /* Ctrl-Z must not catch us with the program stopped. */
    sigset_t job_control;
    sigemptyset(&job_control);
    sigaddset(&job_control, SIGTSTP);
    sigprocmask(SIG_BLOCK, &job_control, &visit->signal_mask);

    struct tracee *tracee = &visit->tracee;
    *tracee = (struct tracee){.space.memory = -1, .serve = wait_a_little, .context = visit};
    if (!obstacles_check_remote_calls(pid, err))
        return false;
    if (!address_space_open(&tracee->space, pid))
        return obstacles_explain_refusal(pid, errno, err);
    if (!subject_open(&visit->subject, &tracee->space, err))
        return false;
    arreach (mapped, tracee->space.files)
        elf_file_function_at(&mapped->file, 0); /* which sorts its symbols */
    tracee->slack = address_space_find_slack(&tracee->space, tracee_slack_bytes());
    if (!tracee->slack)
        return error_set(err, "its code has no spare bytes");

    struct safe_point_search search = {tracee, &visit->subject.plan, visit->subject.file->bias,
                                       .needs_all_threads = true, .borrows_for_kernel = true};
    return safe_point_reach(&search, &visit->point) || obstacles_explain_failure(tracee, err);
}

static void end_visit(struct visit *visit)
{
    tracee_release(&visit->tracee, NULL);
    address_space_close(&visit->tracee.space);
    sigprocmask(SIG_SETMASK, &visit->signal_mask, NULL);
}

static bool fork_copy(struct capture *capture, const struct progress *progress, struct error *err)
{
    struct visit visit = {.progress = progress};
    bool ok = begin_visit(&visit, capture->pid, err);
    if (ok) {
        struct procfs_text status = procfs_status(capture->pid);
        capture->totals.resident_bytes = (uint64_t)procfs_number(&status, "VmRSS") << 10;
        capture->totals.peak_resident_bytes = (uint64_t)procfs_number(&status, "VmHWM") << 10;
        capture->taken_ns = visit.point.stop_ns;
        ok = copy_fork(&capture->copy, &visit.tracee, visit.point.borrowable, err) ||
             (visit.tracee.failure && obstacles_explain_failure(&visit.tracee, err));
        tracee_release(&visit.tracee, NULL);
        capture->totals.stopped_ns += clock_now_ns() - visit.point.stop_ns;
    }
    end_visit(&visit);
    return ok;
}

static void end_copy(struct capture *capture)
{
    runtime_roots_free(&capture->roots);
    copy_end(&capture->copy);
    if (capture->copy.pid_to_reap) {
        struct visit visit = {.progress = &(struct progress){0}};
        if (begin_visit(&visit, capture->pid, &(struct error){0}))
            tracee_system_call(&visit.tracee, visit.point.borrowable, SYS_wait4,
                               (uint64_t[6]){capture->copy.pid_to_reap, 0, __WCLONE | WNOHANG},
                               &(uint64_t){0});
        end_visit(&visit);
    }
    capture->copy = (struct process_copy){.space.memory = -1};
}

bool capture_explain_lost_copy(struct error *err)
{
    return error_set(err, "its copy was killed, as by the kernel for want of memory. The program "
                          "itself runs on");
}

/* OCaml 5 tells its heap's size only to code that runs in it, so the copy has to be asked. */
static bool has_room(const struct capture *capture, struct error *err)
{
    uint64_t heap_bytes =
        (capture->roots.major_heap_words + capture->roots.minor_heap_words) * sizeof(uint64_t);
    return room_check("", capture->pid, MIN(heap_bytes, capture->totals.resident_bytes), err);
}

static bool take(struct capture *capture, const struct progress *progress, struct error *err)
{
    enum { MOST_TRIES = 5 };
    uint64_t page_table_bytes = (uint64_t)procfs_status_number(capture->pid, "VmPTE") << 10;
    if (!room_check("", capture->pid, page_table_bytes, err))
        return false;
    for (int tries = 0; tries < MOST_TRIES; tries++) {
        if (!fork_copy(capture, progress, err))
            return false;
        bool ok = copy_prepare(&capture->copy) &&
                  subject_open(&capture->subject, &capture->copy.space, err) &&
                  runtime_roots_gather(&capture->roots, &capture->copy, &capture->subject);
        if (ok)
            return has_room(capture, err);
        if (!copy_is_alive(&capture->copy))
            return capture_explain_lost_copy(err);
        end_copy(capture);
    }
    return error_set(err, "its runtime could not list its roots, in %d tries", MOST_TRIES);
}

struct capture *capture_take(pid_t pid, const struct progress *progress, struct error *err)
{
    struct capture *capture = memory_zeroed(1, sizeof *capture);
    *capture = (struct capture){.pid = pid, .copy.space.memory = -1};
    if (!take(capture, progress, err)) {
        capture_end(capture);
        return NULL;
    }
    capture->totals.major_heap_words = capture->roots.major_heap_words;
    capture->totals.minor_heap_words = capture->roots.minor_heap_words;
    return capture;
}

void capture_end(struct capture *capture)
{
    if (capture)
        end_copy(capture);
    free(capture);
}
