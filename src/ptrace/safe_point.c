#include "ptrace/safe_point.h"

#include "arch/tracing.h"
#include "base/clock.h"
#include "base/containers.h"
#include "runtime/names.h"
#include "runtime/symbols.h"

#include <errno.h>
#include <string.h>

/* Threads that are ready wait for the others only so long; then all run on for a while. */
static const uint64_t hold_ns = 2 * NS_PER_MS, rest_ns = 3 * NS_PER_MS;
static const uint64_t long_c_call_ns = NS_PER_S / 2, patience_ns = 5 * NS_PER_S;

enum place { IN_OCAML, IN_WAIT, IN_OTHER_C, IN_DELICATE_CODE };

struct attempt {
    const struct safe_point_search *search;
    uint64_t start_ns;
    uint64_t runtime_start, runtime_end;
    struct {
        pid_t key;
    } * seen_outside_c;
};

/* The runtime is an archive, so its code lies together. */
static void find_runtime_code(struct attempt *attempt)
{
    attempt->runtime_start = UINT64_MAX;
    for (int symbol = 0; symbol <= SYMBOL_FREE_RUNTIME; symbol++) {
        uint32_t address = attempt->search->plan->runtime.symbols[symbol];
        if (address) {
            attempt->runtime_start = MIN(attempt->runtime_start, attempt->search->bias + address);
            attempt->runtime_end = MAX(attempt->runtime_end, attempt->search->bias + address);
        }
    }
}

static bool is_in_entry_patch(const struct safe_point_search *search, uint64_t pc)
{
    for (int symbol = 0; symbol < SYMBOL_WRAPPED_COUNT; symbol++) {
        const struct entry_patch *entry = &search->plan->runtime.entry_patches[symbol];
        if (pc - (search->bias + entry->address) < entry->displaced_bytes)
            return true;
    }
    return false;
}

/* A thread can stay in the copy of a loop for good. It runs the same from the original. */
static void lead_out_of_loop(const struct address_space *space, struct traced_thread *thread)
{
    uint64_t pc = stopped_pc(&thread->registers);
    uint64_t copy[LOOP_COPY_BYTES / sizeof(uint64_t)];
    if (address_space_file_at(space, pc) ||
        !address_space_read(space, loop_copy_holding(pc), copy, sizeof copy))
        return;
    uint64_t origin = loop_copy_place(copy, pc).origin;
    if (!origin)
        return;
    stopped_set_pc(&thread->registers, origin);
    tracee_commit(thread);
}

static enum place place_of(const struct attempt *attempt, const struct traced_thread *thread)
{
    const struct address_space *space = &attempt->search->tracee->space;
    if (stopped_is_waiting(&thread->registers))
        return IN_WAIT;
    uint64_t pc = stopped_pc(&thread->registers);
    struct loaded_file *mapped = address_space_file_at(space, pc);
    if (!mapped || mapped == address_space_agent(space))
        return IN_DELICATE_CODE; /* trampolines belong to no file */
    const char *function =
        mapped->descriptor < 0 ? NULL : elf_file_function_at(&mapped->file, pc - mapped->bias);
    if (function && strcmp(function, RUNTIME_INTERPRETER) == 0)
        return IN_OCAML;
    if (function && name_is_ocaml_code(function)) {
        uint8_t around[STOPPED_BYTES_AROUND];
        bool is_read = address_space_read(space, pc - STOPPED_BYTES_BEFORE, around, sizeof around);
        return is_read && !stopped_is_between_steps(around) ? IN_OCAML : IN_DELICATE_CODE;
    }
    bool is_runtime = (pc >= attempt->runtime_start && pc <= attempt->runtime_end) ||
                      (function && strncmp(function, "caml_", 5) == 0);
    return is_runtime || is_in_entry_patch(attempt->search, pc) ? IN_DELICATE_CODE : IN_OTHER_C;
}

/* A thread that is only ever seen in other C code is not just passing through the C library on
 * behalf of the collector or a signal handler. */
static bool is_in_long_c_call(struct attempt *attempt, pid_t id, enum place place)
{
    if (place != IN_OTHER_C)
        hmputs(attempt->seen_outside_c, (__typeof__(*attempt->seen_outside_c)){id});
    return place == IN_OTHER_C && hmgeti(attempt->seen_outside_c, id) < 0 &&
           clock_now_ns() - attempt->start_ns > long_c_call_ns && stopped_can_call_kernel(id);
}

static bool judge_threads(struct attempt *attempt, struct safe_point *out)
{
    struct tracee *tracee = attempt->search->tracee;
    *out = (struct safe_point){0};
    bool are_all_fit = true, has_stray = false;
    arreach (thread, tracee->threads) {
        enum place place = place_of(attempt, thread);
        bool is_in_c = is_in_long_c_call(attempt, thread->id, place);
        bool is_stray = tracee_is_in_remote_call(tracee, thread);
        bool can_borrow = place == IN_OCAML ||
                          (place == IN_WAIT && !stopped_is_waiting_for_lock(&thread->registers));
        thread->is_in_ocaml = place == IN_OCAML && !attempt->search->plan->runtime.is_bytecode;
        thread->is_unfit = is_stray || !(place == IN_OCAML || place == IN_WAIT || is_in_c);
        if ((can_borrow || attempt->search->borrows_for_kernel) && !out->borrowable)
            out->borrowable = thread;
        out->has_thread_in_c |= is_in_c;
        are_all_fit &= !thread->is_unfit;
        has_stray |= is_stray;
    }
    return out->borrowable && !has_stray && (are_all_fit || !attempt->search->needs_all_threads);
}

static bool try_once(struct attempt *attempt, struct safe_point *out)
{
    struct tracee *tracee = attempt->search->tracee;
    uint64_t stop_ns = clock_now_ns();
    if (!tracee_stop(tracee))
        return false;
    uint64_t deadline_ns = clock_now_ns() + hold_ns;
    for (;;) {
        arreach (thread, tracee->threads)
            lead_out_of_loop(&tracee->space, thread);
        if (judge_threads(attempt, out)) {
            out->stop_ns = stop_ns;
            return true;
        }
        tracee->failure = EBUSY;
        if (clock_now_ns() > deadline_ns || !tracee_nudge(tracee))
            return false;
    }
}

bool safe_point_reach(const struct safe_point_search *search, struct safe_point *out)
{
    struct tracee *tracee = search->tracee;
    struct attempt attempt = {.search = search, .start_ns = clock_now_ns()};
    find_runtime_code(&attempt);
    bool is_reached;
    while (!(is_reached = try_once(&attempt, out))) {
        tracee_release(tracee, NULL);
        /* Another gcblame traces it only for moments. */
        uint64_t limit_ns = tracee->failure == EPERM ? long_c_call_ns : patience_ns;
        if (tracee->failure == ESRCH || clock_now_ns() - attempt.start_ns > limit_ns)
            break;
        tracee->serve(tracee->context);
        nanosleep(&(struct timespec){.tv_nsec = (long)rest_ns}, NULL);
    }
    hmfree(attempt.seen_outside_c);
    return is_reached;
}
