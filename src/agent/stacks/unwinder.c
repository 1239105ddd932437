#include "agent/stacks/unwinder.h"

#include "agent/patch/modules.h"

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
    struct native_frame *frame = &unwinder->frame;
    frame->registers[REGISTER_SP] = sp;
    frame->registers[REGISTER_PC] =
        peek_word(&unwinder->peek, sp - RETURN_ADDRESS_BYTES) & RETURN_ADDRESS_MASK;
    frame->is_interrupted = false;
    return frame->registers[REGISTER_PC] ? CFI_STEPPED : CFI_UNKNOWN;
}

static enum cfi_result leave_frameless(struct unwinder *unwinder, size_t pushed_bytes)
{
    native_frame_return(&unwinder->frame, pushed_bytes, &unwinder->peek);
    return unwinder->frame.registers[REGISTER_PC] ? CFI_STEPPED : CFI_UNKNOWN;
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
    return return_to(unwinder, saved_sp + this_runtime()->fiber_top_bytes);
}

/* Whether no OCaml code lies behind this entry from C. */
static bool is_outermost_entry(struct unwinder *unwinder, uintptr_t sp)
{
    uintptr_t link;
    if (!peek_bytes(&unwinder->peek, sp + STACK_ENTRY_LINK_BYTES, &link, sizeof link))
        return false;
    if (this_runtime()->layout.has_fibers &&
        !peek_bytes(&unwinder->peek, link + STACK_PREVIOUS_LINK_BYTES, &link, sizeof link))
        return false;
    return link == 0;
}

/* Moved code goes on as the code that it was moved from. */
static enum cfi_result leave_entry_slot(struct unwinder *unwinder, const struct module *module,
                                        size_t offset)
{
    const struct entry_patch *entry =
        &module->plan->runtime.entry_patches[offset / ENTRY_SLOT_BYTES];
    uint32_t origin = entry_patch_origin(entry, offset % ENTRY_SLOT_BYTES);
    if (!origin)
        return leave_frameless(unwinder, 0);
    unwinder->frame.registers[REGISTER_PC] = module->bias + origin;
    return CFI_STEPPED;
}

/* The stack is as it is at the site, all the way round the loop. */
static enum cfi_result leave_loop(struct unwinder *unwinder, uintptr_t pc)
{
    struct loop_place place = loop_copy_place((const void *)loop_copy_holding(pc), pc);
    unwinder->is_in_agent |= place.is_counting;
    unwinder->frame.registers[REGISTER_PC] = place.origin ? place.origin : place.resume;
    unwinder->frame.is_interrupted = unwinder->is_at_any_instruction = true;
    return CFI_STEPPED;
}

static enum cfi_result leave_generated_code(struct unwinder *unwinder)
{
    uintptr_t pc = unwinder->frame.registers[REGISTER_PC];
    const struct module *module = modules_find_generated(pc);
    if (!module)
        return CFI_UNKNOWN;
    if (pc >= (uintptr_t)module->loops)
        return leave_loop(unwinder, pc);
    if (pc >= (uintptr_t)module->entry_slots && pc < (uintptr_t)module->trampolines)
        return leave_entry_slot(unwinder, module, pc - (uintptr_t)module->entry_slots);
    /* A loop jumps to the common code, with no return address; that is for one instruction. */
    if (pc == (uintptr_t)module->common)
        return CFI_UNKNOWN;
    unwinder->is_in_agent = true;
    uintptr_t *registers = unwinder->frame.registers;
    enum cfi_result result = leave_frameless(unwinder, 0);
    const struct plan_site *site = module_find_site(module, registers[REGISTER_PC]);
    if (site)
        registers[REGISTER_PC] = module_return_address(module, site);
    return result;
}

/* The agent's frames are left out. Its wrappers only call the runtime, and its stubs any C
 * function; so whatever else lies above one of its frames is working for it. */
static void note_agent_frame(struct unwinder *unwinder)
{
    uintptr_t pc = unwinder->frame.registers[REGISTER_PC];
    bool is_calling_c = !unwinder->frame.is_interrupted && stub_is_c_return(pc);
    if (is_calling_c)
        unwinder->program_count = unwinder->count;
    else if (unwinder->program_count == 0)
        unwinder->is_in_agent = true;
    unwinder->count = unwinder->program_count;
}

static bool is_raise_routine(uintptr_t function)
{
    void *const *symbols = this_runtime()->symbols;
    return function && ((void *)function == symbols[SYMBOL_RAISE] ||
                        (void *)function == symbols[SYMBOL_RERAISE] ||
                        (void *)function == symbols[SYMBOL_RAISE_EXCEPTION]);
}

/* The frames that a raise is leaving may be gone, so its time goes to whoever catches it. */
static bool follow_raise(struct unwinder *unwinder, struct native_frame from)
{
    bool is_in_routine = is_raise_routine(unwinder->scratch.function);
    if (!(from.is_interrupted && raise_finish(&from, is_in_routine, &unwinder->peek))) {
        if (!is_in_routine)
            return false;
        size_t offset = this_runtime()->layout.state.exception_handler;
        raise_enter_handler(&from, raise_find_trap(&from, offset, &unwinder->peek),
                            &unwinder->peek);
    }
    unwinder->frame = from;
    unwinder->is_at_any_instruction = true;
    return true;
}

static enum cfi_result leave_native_frame(struct unwinder *unwinder, bool is_listed, bool is_exact)
{
    uintptr_t instruction = native_frame_instruction(&unwinder->frame);
    struct host_code code;
    if (!host_find_code(instruction, &code))
        return leave_generated_code(unwinder);
    bool is_agent = (uintptr_t)unwind >= code.start && (uintptr_t)unwind < code.end;
    if (is_agent) {
        note_agent_frame(unwinder);
    } else if (is_listed) {
        unwinder->on_object(unwinder->context, &code);
        add_item(unwinder, instruction);
        if (unwinder->program_count || code.object.bias == modules_first()->bias)
            unwinder->program_count = unwinder->count;
    }
    struct native_frame before = unwinder->frame;
    /* Its caller has pushed one word and no frame yet, whatever its table says. */
    void *callee = (void *)unwinder->scratch.function;
    if (callee && callee == this_runtime()->symbols[SYMBOL_GROW_FIBER]) {
        unwinder->scratch.function = 0;
        return leave_frameless(unwinder, GROW_FIBER_PUSHED_BYTES);
    }
    enum cfi_result result =
        cfi_step(&unwinder->frame, code.unwind_index, &unwinder->peek, &unwinder->scratch);
    if (follow_raise(unwinder, before))
        return CFI_STEPPED;
    if (is_exact &&
        native_frame_is_popped(&before, this_runtime()->fiber_top_bytes > RETURN_ADDRESS_BYTES,
                               &unwinder->peek)) {
        unwinder->frame = before;
        return leave_frameless(unwinder, 0);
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
    unwinder->frame = native_frame_of_context(context);

    enum cfi_result result = CFI_STEPPED;
    for (int steps = 0, native_steps = 0;
         result == CFI_STEPPED && steps < MAX_STEPS && native_steps < MAX_NATIVE_STEPS &&
         unwinder->count < CPU_MAX_FRAMES;
         steps++) {
        uintptr_t pc = unwinder->frame.registers[REGISTER_PC],
                  sp = unwinder->frame.registers[REGISTER_SP];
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
