#include "agent/session/this_runtime.h"

#include "agent/host/host.h"

static struct runtime learnt;

bool this_runtime_learn(const struct plan_runtime *planned, uintptr_t bias)
{
    learnt.layout = runtime_layouts[planned->layout];
    learnt.is_bytecode = planned->is_bytecode;
    learnt.is_stripped = planned->is_stripped;
    learnt.fiber_top_bytes =
        RETURN_ADDRESS_BYTES + (planned->has_frame_pointers ? FRAME_POINTER_BYTES : 0);
    for (size_t i = 0; i < SYMBOL_COUNT; i++)
        learnt.symbols[i] = planned->symbols[i] ? (void *)(bias + planned->symbols[i]) : NULL;
    if (!learnt.layout.has_thread_local_state)
        return true;
    char *variable = host_find_symbol(RUNTIME_THREAD_STATE);
    if (variable)
        learnt.thread_state_offset = variable - (char *)__builtin_thread_pointer();
    return variable != NULL;
}

const struct runtime *this_runtime(void)
{
    return &learnt;
}
