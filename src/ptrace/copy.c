#include "ptrace/copy.h"

#include "base/clock.h"
#include "base/containers.h"
#include "base/page_size.h"
#include "base/procfs.h"

#include <errno.h>
#include <linux/close_range.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>

/* In the copy's own CPU time, so that a crowded machine changes nothing. */
static const uint64_t call_patience_ns = 5 * NS_PER_S, thread_patience_ns = NS_PER_S / 5;

/* The scratch memory is a stack, the buffer, the word that points to the next note, and notes. */
enum {
    STACK_BYTES = 1 << 20,
    NEXT_NOTE = STACK_BYTES + COPY_BUFFER_BYTES,
    FIRST_NOTE = NEXT_NOTE + sizeof(uint64_t),
    SYSTEM_CALL_STOP = SIGTRAP | 0x80,
};

/* Waits for a traced process to stop, or end; `si_pid` is 0 if it has not. */
static siginfo_t next_event(pid_t pid, int options)
{
    siginfo_t info = {0};
    while (waitid(P_PID, (id_t)pid, &info, WEXITED | WSTOPPED | __WALL | options))
        if (errno != EINTR)
            return (siginfo_t){.si_pid = pid, .si_code = CLD_KILLED};
    return info;
}

struct forking {
    struct tracee *tracee;
    pid_t copy;
    bool is_orphan;
    int failure; /* an errno */
};

/* The orphan's parent only forks and exits. */
static void adopt(void *context)
{
    struct forking *forking = context;
    pid_t child = forking->tracee->child;
    forking->tracee->child = 0;
    if (child && !forking->is_orphan)
        forking->copy = child;
    while (child && forking->is_orphan) {
        siginfo_t event = next_event(child, 0);
        if (event.si_code != CLD_TRAPPED) {
            forking->failure = event.si_code == CLD_EXITED ? event.si_status : EINTR;
            return;
        }
        unsigned long orphan;
        if (event.si_status >> 8 == PTRACE_EVENT_CLONE &&
            ptrace(PTRACE_GETEVENTMSG, child, NULL, &orphan) == 0)
            forking->copy = (pid_t)orphan;
        ptrace(PTRACE_CONT, child, NULL, NULL);
    }
}

static bool is_init(pid_t pid)
{
    struct procfs_text status = procfs_status(pid);
    const char *pids = procfs_field(&status, "NSpid"), *end = strchrnul(pids, '\n');
    return pid == 1 || (end - pids > 2 && strncmp(end - 2, "\t1", 2) == 0);
}

/* Such a process would get an orphan back, as a child that sends SIGCHLD. */
static bool reaps_orphans(struct tracee *tracee, struct traced_thread *thread, bool *out)
{
    uint64_t result, word = stopped_spare_word(&thread->registers, !thread->is_in_ocaml);
    int is_subreaper = 0;
    bool ok = tracee_system_call(tracee, thread, SYS_prctl,
                                 (uint64_t[6]){PR_GET_CHILD_SUBREAPER, word}, &result);
    *out = ok && (is_init(tracee->space.pid) || result ||
                  !address_space_read(&tracee->space, word, &is_subreaper, sizeof is_subreaper) ||
                  is_subreaper);
    return ok;
}

bool copy_fork(struct process_copy *out, struct tracee *tracee, struct traced_thread *thread,
               struct error *err)
{
    *out = (struct process_copy){.space.memory = -1, .code = tracee->slack};
    arreach (each, tracee->threads) {
        struct copied_thread copied = {each->registers, .is_in_ocaml = each->is_in_ocaml};
        if (copied.is_in_ocaml)
            stopped_read_floats(each->id, &copied.floats);
        arrput(out->threads, copied);
    }
    bool is_reaper;
    if (!reaps_orphans(tracee, thread, &is_reaper))
        return false;

    struct forking forking = {tracee, .is_orphan = !is_reaper};
    struct tracee before = *tracee;
    tracee->serve = adopt;
    tracee->context = &forking;
    uint64_t result;
    /* So that the copy of a descendant is not left to an init that may be slow to reap it. */
    prctl(PR_SET_CHILD_SUBREAPER, 1L);
    bool ok = tracee_fork(tracee, thread, forking.is_orphan, &result);
    adopt(&forking);
    prctl(PR_SET_CHILD_SUBREAPER, 0L);
    tracee->serve = before.serve;
    tracee->context = before.context;

    out->space.pid = forking.copy;
    out->is_running = true; /* until its first stop has been seen */
    if (!ok)
        return false;
    if (forking.copy && is_reaper)
        out->pid_to_reap = result;
    return forking.copy ||
           error_set(err,
                     "it cannot fork a copy of itself (%s); raise its limit on processes or memory",
                     strerror((int64_t)result < 0 ? (int)-result : forking.failure));
}

/* Returns the status of its next stop, or 0 if it has ended. Past the deadline it is interrupted.
 */
static int await_stop(struct process_copy *copy, uint64_t cpu_deadline_ns)
{
    pid_t pid = copy->space.pid;
    clockid_t cpu_clock = 0;
    bool has_deadline = cpu_deadline_ns && clock_getcpuclockid(pid, &cpu_clock) == 0;
    siginfo_t event = {.si_code = CLD_KILLED};
    while (pid && !(event = next_event(pid, has_deadline ? WNOHANG : 0)).si_pid) {
        nanosleep(&(struct timespec){.tv_nsec = 10000}, NULL);
        has_deadline = clock_ns(cpu_clock) < cpu_deadline_ns;
        if (!has_deadline)
            ptrace(PTRACE_INTERRUPT, pid, NULL, NULL);
    }
    copy->is_running = false;
    if (event.si_code != CLD_TRAPPED)
        copy->space.pid = 0;
    return copy->space.pid ? event.si_status : 0;
}

/* Runs its own code, with the kernel's help, up to the trap. Others' signals are dropped. */
static bool finish_piece(struct process_copy *copy)
{
    for (int status; copy->is_running && (status = await_stop(copy, 0)) && status != SIGTRAP;) {
        if (status == SIGSEGV || status == SIGILL || status == SIGSYS)
            return false;
        copy->is_running = ptrace(PTRACE_CONT, copy->space.pid, NULL, NULL) == 0;
    }
    return copy->space.pid;
}

static bool begin_piece(struct process_copy *copy, const struct thread_registers *registers)
{
    pid_t pid = copy->space.pid;
    copy->is_running =
        pid && stopped_write_registers(pid, registers) && ptrace(PTRACE_CONT, pid, NULL, NULL) == 0;
    return copy->is_running;
}

/* Gives a negative errno if it fails, as the kernel does. */
static int64_t system_call(struct process_copy *copy, long number, const uint64_t arguments[6])
{
    struct thread_registers registers = copy->threads[0].registers;
    copied_begin_system_call(&registers, copy->code, number, arguments);
    bool ok = begin_piece(copy, &registers) && finish_piece(copy) &&
              stopped_read_registers(copy->space.pid, &registers);
    return ok ? (int64_t)copied_result(&registers) : -ESRCH;
}

static bool write_word(const struct process_copy *copy, uint64_t address, uint64_t word)
{
    return address_space_write(&copy->space, address, &word, sizeof word);
}

static bool make_scratch(struct process_copy *copy)
{
    int64_t scratch =
        system_call(copy, SYS_mmap,
                    (uint64_t[6]){0, FIRST_NOTE + COPY_NOTES_BYTES, PROT_READ | PROT_WRITE,
                                  MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, UINT64_MAX});
    copy->scratch = (uint64_t)scratch;
    return scratch > 0 && write_word(copy, copy->code, copy->scratch + NEXT_NOTE) &&
           write_word(copy, copy->scratch + NEXT_NOTE, copy->scratch + FIRST_NOTE);
}

bool copy_prepare(struct process_copy *copy)
{
    pid_t pid = copy->space.pid;
    size_t code_bytes;
    const uint8_t *code = copied_code(&code_bytes);
    /* Until this option is set, a copy that gcblame left would go on to its `exit`. */
    if (!await_stop(copy, 0) ||
        ptrace(PTRACE_SETOPTIONS, pid, NULL, (long)(PTRACE_O_EXITKILL | PTRACE_O_TRACESYSGOOD)) ||
        !address_space_open(&copy->space, pid) ||
        !address_space_write(&copy->space, copy->code, code, code_bytes))
        return false;
    procfs_set_oom_score(pid, 1000);
    /* Before Linux 5.9 this fails, and it goes on sharing the original's own table. */
    system_call(copy, SYS_close_range, (uint64_t[6]){0, UINT32_MAX, CLOSE_RANGE_UNSHARE});

    copy->mappings = mappings_writable(pid);
    arreach (mapping, copy->mappings)
        if (mapping->is_shared &&
            system_call(copy, SYS_mprotect,
                        (uint64_t[6]){mapping->start, mapping->end - mapping->start, PROT_READ}))
            return false;
    static const char name[] = "gcblame-copy";
    return make_scratch(copy) &&
           address_space_write(&copy->space, copy_buffer(copy), name, sizeof name) &&
           !system_call(copy, SYS_prctl, (uint64_t[6]){PR_SET_NAME, copy_buffer(copy)});
}

bool copy_is_alive(const struct process_copy *copy)
{
    struct procfs_text status = procfs_status(copy->space.pid);
    /* It may not have had the CPU to act on the signal. */
    bool is_doomed = strtoull(procfs_field(&status, "ShdPnd"), NULL, 16) >> (SIGKILL - 1) & 1;
    return copy->space.pid && !is_doomed && *procfs_field(&status, "VmSize");
}

void copy_end(struct process_copy *copy)
{
    if (copy->space.pid)
        kill(copy->space.pid, SIGKILL);
    while (await_stop(copy, 0))
        continue;
    address_space_close(&copy->space);
    copy->space.memory = -1;
    arrfree(copy->threads);
    arrfree(copy->mappings);
}

uint64_t copy_buffer(const struct process_copy *copy)
{
    return copy->scratch + STACK_BYTES;
}

bool copy_patch(const struct process_copy *copy, uint64_t address, struct copied_patch patch)
{
    return address_space_write(&copy->space, address, patch.bytes, patch.size_bytes);
}

/* After a fault in shared memory, gives the copy a page of its own there. */
static bool unshare_page(struct process_copy *copy, const struct thread_registers *registers)
{
    siginfo_t fault = {0};
    ptrace(PTRACE_GETSIGINFO, copy->space.pid, NULL, &fault);
    uint64_t page = page_start((uintptr_t)fault.si_addr);
    bool is_shared = false;
    arreach (mapping, copy->mappings)
        is_shared |= mapping->is_shared && page >= mapping->start && page < mapping->end;
    uint8_t bytes[LARGEST_PAGE_BYTES];
    return is_shared && address_space_read(&copy->space, page, bytes, page_bytes()) &&
           system_call(copy, SYS_mmap,
                       (uint64_t[6]){page, page_bytes(), PROT_READ | PROT_WRITE,
                                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, UINT64_MAX}) ==
               (int64_t)page &&
           address_space_write(&copy->space, page, bytes, page_bytes()) &&
           stopped_write_registers(copy->space.pid, registers);
}

/* Runs the program's code up to a trap. */
static bool run(struct process_copy *copy, struct thread_registers *registers, uint64_t patience_ns,
                bool skips_system_calls)
{
    pid_t pid = copy->space.pid;
    clockid_t cpu_clock;
    if (!pid || clock_getcpuclockid(pid, &cpu_clock) || !stopped_write_registers(pid, registers))
        return false;
    uint64_t deadline_ns = clock_ns(cpu_clock) + patience_ns;
    while (clock_ns(cpu_clock) < deadline_ns && ptrace(PTRACE_SYSEMU, pid, NULL, NULL) == 0) {
        int status = await_stop(copy, deadline_ns);
        if (!status || !stopped_read_registers(pid, registers))
            return false;
        if (status == SIGTRAP)
            return true;
        if (status == SYSTEM_CALL_STOP ? !skips_system_calls
            : status == SIGSEGV        ? !unshare_page(copy, registers)
                                       : status == SIGBUS || status == SIGILL || status == SIGFPE)
            return false;
    }
    return false;
}

bool copy_call(struct process_copy *copy, const struct copied_thread *thread, uint64_t function,
               const uint64_t arguments[6], uint64_t *result)
{
    struct thread_registers registers = thread->registers;
    copied_begin_call(&registers, copy->code, copy->scratch + STACK_BYTES, function, arguments);
    bool ok = run(copy, &registers, call_patience_ns, false) &&
              stopped_pc(&registers) - copy->code < tracee_slack_bytes();
    *result = copied_result(&registers);
    return ok;
}

uint64_t *copy_take_notes(struct process_copy *copy)
{
    uint64_t first = copy->scratch + FIRST_NOTE, end = first, *notes = NULL;
    address_space_read(&copy->space, copy->scratch + NEXT_NOTE, &end, sizeof end);
    size_t size_bytes = MIN(end - first, COPY_NOTES_BYTES);
    if (size_bytes &&
        !address_space_read(&copy->space, first, arraddnptr(notes, size_bytes / sizeof *notes),
                            size_bytes))
        arrfree(notes);
    write_word(copy, copy->scratch + NEXT_NOTE, first);
    return notes;
}

bool copy_run_thread(struct process_copy *copy, struct copied_thread *thread)
{
    copied_begin_thread(&thread->registers);
    return stopped_write_floats(copy->space.pid, &thread->floats) &&
           run(copy, &thread->registers, thread_patience_ns, true) &&
           stopped_read_floats(copy->space.pid, &thread->floats);
}

bool copy_release(struct process_copy *copy, const uint64_t (*ranges)[2], size_t count)
{
    struct thread_registers registers = copy->threads[0].registers;
    copied_begin_release(&registers, copy->code, copy_buffer(copy));
    return finish_piece(copy) &&
           address_space_write(&copy->space, copy_buffer(copy), ranges, count * sizeof *ranges) &&
           write_word(copy, copy_buffer(copy) + count * sizeof *ranges + sizeof **ranges, 0) &&
           begin_piece(copy, &registers);
}
