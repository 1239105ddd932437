#include "snapshot/settle.h"

#include "base/macros.h"

#include <string.h>

enum { MOST_TRAPS = 3 };

/* Returns the address that the thread has come to, or 0. Leaves the code as it was. */
static uint64_t run_to(struct process_copy *copy, struct copied_thread *thread,
                       const uint64_t addresses[MOST_TRAPS])
{
    struct copied_patch found[MOST_TRAPS], trap = {.size_bytes = trap_instruction.size_bytes};
    memcpy(trap.bytes, trap_instruction.bytes, trap.size_bytes);
    bool ok = true;
    size_t count = 0;
    for (; count < MOST_TRAPS && addresses[count]; count++) {
        found[count] = trap;
        ok &= address_space_read(&copy->space, addresses[count], found[count].bytes,
                                 found[count].size_bytes) &&
              copy_patch(copy, addresses[count], trap);
    }
    ok = ok && copy_run_thread(copy, thread);
    uint64_t reached = 0;
    while (count-- > 0) {
        copy_patch(copy, addresses[count], found[count]);
        if (ok &&
            addresses[count] + trap_instruction.passed_bytes == stopped_pc(&thread->registers))
            reached = addresses[count];
    }
    if (reached)
        stopped_set_pc(&thread->registers, reached);
    return reached;
}

bool settle_thread(struct process_copy *copy, const struct subject *subject,
                   struct copied_thread *thread, uint64_t domain)
{
    const uint64_t interrupt = UINT64_MAX;
    const uint64_t entries[MOST_TRAPS] = {subject_symbol(subject, SYMBOL_GARBAGE_COLLECTION),
                                          subject_symbol(subject, SYMBOL_C_CALL),
                                          subject_symbol(subject, SYMBOL_C_CALL_STACK_ARGS)};
    if (!address_space_write(&copy->space, domain + subject->layout->state.young_limit, &interrupt,
                             sizeof interrupt))
        return false;
    uint64_t reached = run_to(copy, thread, entries);
    if (!reached || reached == entries[0])
        return reached;
    return run_to(copy, thread, (uint64_t[MOST_TRAPS]){copied_c_function(&thread->registers)});
}
