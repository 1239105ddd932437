#include "snapshot/runtime_roots.h"

#include "base/containers.h"
#include "runtime/state.h"
#include "snapshot/settle.h"

struct gathering {
    struct runtime_roots *out;
    struct process_copy *copy;
    const struct subject *subject;
    int64_t state_offset; /* from a thread's pointer to its domain's */
};

static bool find_state_offset(struct gathering *gathering)
{
    struct process_copy *copy = gathering->copy;
    uint64_t lookup = loaded_file_find(address_space_file_with(&copy->space, "dlsym"), "dlsym");
    static const char name[] = RUNTIME_THREAD_STATE;
    uint64_t variable = 0;
    bool ok =
        address_space_write(&copy->space, copy_buffer(copy), name, sizeof name) &&
        copy_call(copy, copy->threads, lookup, (uint64_t[6]){0, copy_buffer(copy)}, &variable);
    gathering->state_offset =
        (int64_t)(variable - stopped_thread_pointer(&copy->threads->registers));
    return ok && variable;
}

static uint64_t domain_of(const struct gathering *gathering, const struct copied_thread *thread)
{
    const struct subject *subject = gathering->subject;
    return subject_word(subject, subject->layout->has_thread_local_state
                                     ? stopped_thread_pointer(&thread->registers) +
                                           (uint64_t)gathering->state_offset
                                     : subject_symbol(subject, SYMBOL_STATE));
}

static struct stack_start stack_of_notes(const struct subject *subject, const uint64_t *arguments)
{
    if (subject->layout->has_fibers)
        return (struct stack_start){
            .local_roots = arguments[3], .fiber = arguments[4], .saved_registers = arguments[5]};
    return (struct stack_start){.sp = arguments[1],
                                .pc = arguments[2],
                                .saved_registers = arguments[3],
                                .local_roots = arguments[4]};
}

/* `function` takes an action, and on 5.x its flags, its data, the domain and a last flag. */
static bool scan(const struct gathering *gathering, const struct copied_thread *thread,
                 uint64_t function, enum root_source source)
{
    enum { ROOT_NOTE_WORDS = 2, STACK_NOTE_WORDS = 8 };
    const struct subject *subject = gathering->subject;
    uint64_t action = copied_note_taker(
        gathering->copy->code,
        subject->layout->root_action_takes_data ? NOTE_ROOT_AFTER_DATA : NOTE_ROOT);
    if (function && !copy_call(gathering->copy, thread, function,
                               (uint64_t[6]){action, 0, 0, domain_of(gathering, thread), false},
                               &(uint64_t){0}))
        return false;
    uint64_t *notes = copy_take_notes(gathering->copy);
    for (size_t at = 0; at < arrlenu(notes); at += notes[at] ? ROOT_NOTE_WORDS : STACK_NOTE_WORDS) {
        if (notes[at])
            arrput(gathering->out->roots,
                   ((struct runtime_root){notes[at], notes[at + 1], source}));
        else if (at + STACK_NOTE_WORDS <= arrlenu(notes))
            arrput(gathering->out->stacks, stack_of_notes(subject, notes + at + ROOT_NOTE_WORDS));
    }
    arrfree(notes);
    return true;
}

static struct stack_start stack_of_domain(const struct gathering *gathering, uint64_t domain)
{
    const struct subject *subject = gathering->subject;
    struct stack_start stack = {
        .saved_registers = subject_word(subject, domain + subject->heap->saved_registers),
        .local_roots = subject_word(subject, domain + subject->heap->local_roots)};
    if (subject->layout->has_fibers) {
        stack.fiber = SUBJECT_STATE(subject, domain, current_stack);
        return stack;
    }
    stack.sp = SUBJECT_STATE(subject, domain, bottom_of_stack);
    stack.pc = SUBJECT_STATE(subject, domain, last_return_address);
    uint64_t top = SUBJECT_STATE(subject, domain, top_of_stack);
    arreach (thread, gathering->copy->threads) {
        uint64_t sp = stopped_stack_pointer(&thread->registers);
        if (sp < top && sp > stack.thread_sp) {
            stack.thread_sp = sp;
            stack.is_stale = thread->is_in_ocaml;
        }
    }
    return stack;
}

static bool gather_domain(const struct gathering *gathering, const struct copied_thread *thread)
{
    const struct subject *subject = gathering->subject;
    struct runtime_roots *out = gathering->out;
    /* A thread that waits has let go of its domain. This fails if another has it, or it has none.
     */
    if (!domain_of(gathering, thread) && subject->layout->has_domains)
        copy_call(gathering->copy, thread, subject_find(subject, HEAP_TAKE_DOMAIN, NULL),
                  (uint64_t[6]){0}, &(uint64_t){0});
    uint64_t domain = domain_of(gathering, thread);
    bool is_known = !domain;
    arreach (known, out->domains)
        is_known |= *known == domain;
    if (is_known)
        return true;
    arrput(out->domains, domain);
    arrput(out->stacks, stack_of_domain(gathering, domain));
    out->minor_heap_words += SUBJECT_STATE(subject, domain, minor_heap_words);
    return scan(gathering, thread,
                subject_word(subject, subject_symbol(subject, SYMBOL_SCAN_ROOTS_HOOK)),
                FROM_THREADS) &&
           scan(gathering, thread, subject_find(subject, HEAP_SCAN_MEMPROF), FROM_MEMPROF) &&
           scan(gathering, thread, subject_find(subject, HEAP_SCAN_FINALISERS, NULL),
                FROM_FINALISERS);
}

static bool measure_heap(const struct gathering *gathering, const struct copied_thread *thread)
{
    const struct subject *subject = gathering->subject;
    struct process_copy *copy = gathering->copy;
    if (subject->layout->state.heap_words) {
        gathering->out->major_heap_words =
            SUBJECT_STATE(subject, domain_of(gathering, thread), heap_words);
        return true;
    }
    uint64_t statistics[HEAP_STATISTICS_WORDS];
    if (!copy_call(copy, thread, subject_symbol(subject, SYMBOL_COMPUTE_STATS),
                   (uint64_t[6]){copy_buffer(copy)}, &(uint64_t){0}) ||
        !address_space_read(&copy->space, copy_buffer(copy), statistics, sizeof statistics))
        return false;
    gathering->out->major_heap_words = heap_size_of_statistics(subject->layout, statistics).words;
    return true;
}

/* Clears `is_in_ocaml` in each thread that has settled. Without poll points, a loop may never. */
static bool settle_threads(const struct gathering *gathering)
{
    const struct subject *subject = gathering->subject;
    struct process_copy *copy = gathering->copy;
    bool is_idle = true;
    arreach (thread, copy->threads) {
        if (!thread->is_in_ocaml)
            continue;
        is_idle = false;
        thread->is_in_ocaml = !settle_thread(copy, subject, thread, domain_of(gathering, thread));
        if (thread->is_in_ocaml && !subject->heap->lacks_poll_points)
            return false;
    }
    /* This fails, and changes nothing that matters, if some thread has the runtime's lock. */
    if (is_idle && subject->heap->keeps_ended_thread_current)
        copy_call(copy, copy->threads,
                  subject_word(subject, subject_find(subject, HEAP_TAKE_LOCK_HOOK, NULL)),
                  (uint64_t[6]){0}, &(uint64_t){0});
    return true;
}

bool runtime_roots_gather(struct runtime_roots *out, struct process_copy *copy,
                          const struct subject *subject)
{
    *out = (struct runtime_roots){0};
    struct gathering gathering = {out, copy, subject, 0};
    if ((subject->layout->has_thread_local_state && !find_state_offset(&gathering)) ||
        !settle_threads(&gathering) ||
        !copy_patch(copy, subject_find(subject, HEAP_SCAN_STACK),
                    copied_jump(copied_note_taker(copy->code, NOTE_STACK))))
        return false;

    const struct copied_thread *in_runtime = NULL;
    arreach (thread, copy->threads) {
        if (!gather_domain(&gathering, thread))
            return false;
        if (!in_runtime && out->domains)
            in_runtime = thread;
    }
    return in_runtime &&
           scan(&gathering, in_runtime, subject_find(subject, HEAP_SCAN_C_ROOTS, NULL), FROM_C) &&
           measure_heap(&gathering, in_runtime);
}

void runtime_roots_free(struct runtime_roots *roots)
{
    arrfree(roots->domains);
    arrfree(roots->roots);
    arrfree(roots->stacks);
}
