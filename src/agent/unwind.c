#include "agent/unwind.h"

#include "agent/agent.h"
#include "agent/modules.h"
#include "base/macros.h"
#include "x86_64/detour.h"
#include "x86_64/leaving.h"
#include "x86_64/stubs.h"
#include "x86_64/trampoline.h"

/* These keep a stack that is a million frames deep cheap. */
enum { MAX_STEPS = 4 * CPU_MAX_FRAMES, MAX_NATIVE_STEPS = 256 };

static const struct frame_summary *look_up(struct unwinder *unwinder, uintptr_t pc)
{
    struct frame_summary *cached =
        &unwinder->cache[(pc >> 2 ^ pc >> 13) % COUNT_OF(unwinder->cache)];
    return cached->pc == pc ? cached : stacks_summarise(cached, pc);
}

/* Direct recursion is recorded once. */
static void add_item(struct unwinder *unwinder, uint64_t item)
{
    if (unwinder->count == 0 || unwinder->items[unwinder->count - 1] != item)
        unwinder->items[unwinder->count++] = item;
}

/* `sp` is just above a return address. */
static enum cfi_result return_to(struct unwinder *unwinder, uintptr_t sp)
{
    struct cfi_frame *frame = &unwinder->frame;
    frame->registers[CFI_SP] = sp;
    frame->registers[CFI_PC] = peek_word(&unwinder->peek, sp - RETURN_ADDRESS_BYTES);
    frame->is_interrupted = false;
    return frame->registers[CFI_PC] ? CFI_STEPPED : CFI_UNKNOWN;
}

static enum cfi_result leave_fiber(struct unwinder *unwinder, uintptr_t sp)
{
    uintptr_t parent = peek_word(&unwinder->peek, stack_parent_slot(sp));
    if (!parent && unwinder->hidden) {
        struct hidden_parent hidden = {0};
        peek_bytes(&unwinder->peek, (uintptr_t)unwinder->hidden, &hidden, sizeof hidden);
        parent = (uintptr_t)hidden.fiber;
        unwinder->hidden = hidden.outer;
    }
    uintptr_t saved_sp = peek_word(&unwinder->peek, parent + offsetof(struct fiber, sp));
    return return_to(unwinder, saved_sp + agent.runtime.fiber_top_bytes);
}

/* Whether no OCaml code lies behind this entry from C. */
static bool is_outermost_entry(struct unwinder *unwinder, uintptr_t sp)
{
    uintptr_t link;
    if (!peek_bytes(&unwinder->peek, sp + STACK_ENTRY_LINK_BYTES, &link, sizeof link))
        return false;
    if (agent.runtime.layout.has_domains &&
        !peek_bytes(&unwinder->peek, link + STACK_PREVIOUS_LINK_BYTES, &link, sizeof link))
        return false;
    return link == 0;
}

/* Moved code goes on as the code that it was moved from. */
static enum cfi_result leave_detour(struct unwinder *unwinder, const struct module *module,
                                    size_t offset)
{
    const struct plan_detour *detour = &module->plan->runtime.detours[offset / DETOUR_MAX_BYTES];
    struct cfi_frame *frame = &unwinder->frame;
    offset %= DETOUR_MAX_BYTES;
    if (detour->is_call)
        return return_to(unwinder, frame->registers[CFI_SP] + RETURN_ADDRESS_BYTES);
    offset -= MIN(offset, DETOUR_CODE_OFFSET);
    frame->registers[CFI_PC] =
        module->bias + detour->address + MIN(offset, detour->displaced_bytes);
    return CFI_STEPPED;
}

/* The stack is as it is at the site, all the way round the loop. */
static enum cfi_result leave_loop(struct unwinder *unwinder, uintptr_t pc)
{
    const struct loop_copy *copy = (const struct loop_copy *)loop_copy_holding(pc);
    uintptr_t origin = loop_copy_origin(copy, pc);
    unwinder->is_in_agent |= pc - (uintptr_t)copy < LOOP_PRELUDE_BYTES + LOOP_COUNTING_BYTES;
    unwinder->frame.registers[CFI_PC] = origin ? origin : copy->bias + copy->map.resume;
    unwinder->frame.is_interrupted = unwinder->is_at_any_instruction = true;
    return CFI_STEPPED;
}

static enum cfi_result leave_generated_code(struct unwinder *unwinder)
{
    uintptr_t pc = unwinder->frame.registers[CFI_PC];
    const struct module *module = modules_find_generated(pc);
    if (!module)
        return CFI_UNKNOWN;
    if (pc >= (uintptr_t)module->loops)
        return leave_loop(unwinder, pc);
    if (pc >= (uintptr_t)module->detours && pc < (uintptr_t)module->trampolines)
        return leave_detour(unwinder, module, pc - (uintptr_t)module->detours);
    /* A loop jumps to the common code, with no return address; that is for one instruction. */
    if (pc == (uintptr_t)module->common)
        return CFI_UNKNOWN;
    unwinder->is_in_agent = true;
    uintptr_t *registers = unwinder->frame.registers;
    enum cfi_result result = return_to(unwinder, registers[CFI_SP] + RETURN_ADDRESS_BYTES);
    const struct plan_site *site = module_find_site(module, registers[CFI_PC]);
    if (site)
        registers[CFI_PC] = module_return_address(module, site);
    return result;
}

/* The agent's frames are left out. Its wrappers only call the runtime, and its stubs any C
 * function; so whatever else lies above one of its frames is working for it. */
static void note_agent_frame(struct unwinder *unwinder)
{
    uintptr_t pc = unwinder->frame.registers[CFI_PC];
    bool is_calling_c = !unwinder->frame.is_interrupted &&
                        (pc == (uintptr_t)stub_c_return_0 || pc == (uintptr_t)stub_c_return_8);
    if (is_calling_c)
        unwinder->program_count = unwinder->count;
    else if (unwinder->program_count == 0)
        unwinder->is_in_agent = true;
    unwinder->count = unwinder->program_count;
}

static bool is_raise_routine(uintptr_t function)
{
    void *const *symbols = agent.runtime.symbols;
    return function && ((void *)function == symbols[SYMBOL_RAISE] ||
                        (void *)function == symbols[SYMBOL_RERAISE] ||
                        (void *)function == symbols[SYMBOL_RAISE_EXCEPTION]);
}

/* The frames that a raise is leaving may be gone, so its time goes to whoever catches it. */
static bool follow_raise(struct unwinder *unwinder, struct cfi_frame from)
{
    bool is_in_routine = is_raise_routine(unwinder->scratch.function);
    if (!(from.is_interrupted && raise_finish(&from, is_in_routine, &unwinder->peek))) {
        if (!is_in_routine)
            return false;
        uintptr_t field =
            from.registers[CFI_OCAML_STATE] + agent.runtime.layout.state.exception_handler;
        raise_enter_handler(&from, peek_word(&unwinder->peek, field), &unwinder->peek);
    }
    unwinder->frame = from;
    unwinder->is_at_any_instruction = true;
    return true;
}

static enum cfi_result leave_native_frame(struct unwinder *unwinder, bool is_listed, bool is_exact)
{
    uintptr_t instruction = cfi_instruction(&unwinder->frame);
    struct dl_find_object object;
    if (_dl_find_object((void *)instruction, &object) != 0)
        return leave_generated_code(unwinder);
    bool is_agent = (void *)&agent >= object.dlfo_map_start && (void *)&agent < object.dlfo_map_end;
    if (is_agent) {
        note_agent_frame(unwinder);
    } else if (is_listed) {
        unwinder->on_object(unwinder->context, &object);
        add_item(unwinder, instruction);
        if (unwinder->program_count || object.dlfo_link_map == modules_first()->loaded)
            unwinder->program_count = unwinder->count;
    }
    struct cfi_frame before = unwinder->frame;
    /* Its caller has pushed one word and no frame yet, whatever its table says. */
    void *callee = (void *)unwinder->scratch.function;
    if (callee && callee == agent.runtime.symbols[SYMBOL_GROW_FIBER]) {
        unwinder->scratch.function = 0;
        return return_to(unwinder, before.registers[CFI_SP] + 8 + RETURN_ADDRESS_BYTES);
    }
    enum cfi_result result = cfi_step(&unwinder->frame, (uintptr_t)object.dlfo_eh_frame,
                                      &unwinder->peek, &unwinder->scratch);
    if (follow_raise(unwinder, before))
        return CFI_STEPPED;
    if (is_exact && frame_is_popped(&before, agent.runtime.fiber_top_bytes > 8, &unwinder->peek)) {
        unwinder->frame = before;
        return return_to(unwinder, before.registers[CFI_SP] + RETURN_ADDRESS_BYTES);
    }
    return is_agent && result == CFI_OUTERMOST ? CFI_UNKNOWN : result;
}

void unwind(struct unwinder *unwinder, const ucontext_t *context)
{
    unwinder->count = unwinder->program_count = 0;
    unwinder->scratch.function = 0;
    unwinder->is_in_agent = false;
    unwinder->is_at_any_instruction = true;
    unwinder->peek = (struct peek){0};
    unwinder->hidden = stacks_hidden_parents();
    unwinder->frame = cfi_frame_of_context(context);

    enum cfi_result result = CFI_STEPPED;
    for (int steps = 0, native_steps = 0;
         result == CFI_STEPPED && steps < MAX_STEPS && native_steps < MAX_NATIVE_STEPS &&
         unwinder->count < CPU_MAX_FRAMES;
         steps++) {
        uintptr_t pc = unwinder->frame.registers[CFI_PC], sp = unwinder->frame.registers[CFI_SP];
        /* Not by is_interrupted: OCaml 5 says that of its calls to C too, to let debuggers by. */
        bool is_exact = unwinder->is_at_any_instruction;
        const struct frame_summary *known = is_exact ? NULL : look_up(unwinder, pc);
        unwinder->is_at_any_instruction = false;
        if (known && known->role < ROLE_ENTRY_FROM_C) {
            add_item(unwinder, CPU_ITEM_IS_FRAME_ID | known->id);
            unwinder->program_count = unwinder->count;
            result = return_to(unwinder, sp + known->frame_bytes);
        } else if (known && known->role == ROLE_FIBER_BASE) {
            result = leave_fiber(unwinder, sp);
        } else if (known && is_outermost_entry(unwinder, sp)) {
            result = CFI_OUTERMOST;
        } else {
            result = leave_native_frame(unwinder, !known, is_exact);
            native_steps++;
        }
    }
    unwinder->is_cut = result != CFI_OUTERMOST;
}
