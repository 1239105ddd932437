#include "agent/stacks/stacks.h"

#include "agent/patch/modules.h"
#include "runtime/descriptors.h"

#include <limits.h>

/* Keeps a stack that is a million frames deep cheap. */
enum { MAX_STEPS = 8 * STACK_MAX_FRAMES };

struct walked_stack {
    uint32_t count;
    bool is_cut;
    uint32_t frames[STACK_MAX_FRAMES]; /* innermost first */
};

struct stacks {
    struct walked_stack buffers[2];
    unsigned walking; /* the other buffer has the last stack sent */
    struct frame_summary cache[1 << 13];
};

DOMAIN_LOCAL(struct stacks, stacks_of)

static THREAD_LOCAL struct hidden_parent *hidden_parents;

void stacks_begin_callback(struct hidden_parent *hidden)
{
    struct caml_state *state = runtime_state(this_runtime());
    const struct fiber *fiber =
        state ? (struct fiber *)STATE_FIELD(this_runtime(), state, current_stack) : NULL;
    *hidden = (struct hidden_parent){fiber ? fiber->handler->parent : NULL, hidden_parents};
    if (hidden->fiber)
        hidden_parents = hidden;
}

void stacks_end_callback(const struct hidden_parent *hidden)
{
    hidden_parents = hidden->outer;
}

const struct hidden_parent *stacks_hidden_parents(void)
{
    return hidden_parents;
}

const struct frame_summary *stacks_summarise(struct frame_summary *out, uintptr_t pc)
{
    struct known_frame known = modules_find_frame(pc);
    if (!known.frame)
        return NULL;
    *out = (struct frame_summary){pc, module_frame_id(known.module, known.frame),
                                  known.frame->frame_bytes, known.frame->role};
    return out;
}

__attribute__((noinline)) static const struct frame_summary *
summarise_by_plan_or_runtime(struct frame_summary *out, uintptr_t pc)
{
    if (modules_first()->plan->frame_count)
        return stacks_summarise(out, pc);
    const struct module *module = modules_find_frame(pc).module;
    const struct live_descriptor *descriptor = module ? descriptor_of(this_runtime(), pc) : NULL;
    uint32_t id =
        descriptor ? plan_frame_id_at(module->plan, (uintptr_t)descriptor - module->bias) : 0;
    if (!descriptor || id - module->plan->first_frame_id >= module->plan->frame_id_count)
        return NULL;
    uint16_t word = descriptor->frame_word;
    *out = (struct frame_summary){pc, id, word & ~(FRAME_HAS_DEBUG | FRAME_HAS_ALLOCATIONS),
                                  word & FRAME_HAS_ALLOCATIONS ? ROLE_ALLOCATION : ROLE_CALL};
    if (word == FRAME_BOUNDARY)
        out->role = descriptor_is_fiber_base(descriptor) ? ROLE_FIBER_BASE : ROLE_ENTRY_FROM_C;
    return out;
}

static inline const struct frame_summary *look_up(struct stacks *stacks, uintptr_t pc)
{
    struct frame_summary *cached = &stacks->cache[(pc >> 2 ^ pc >> 15) % COUNT_OF(stacks->cache)];
    return cached->pc == pc ? cached : summarise_by_plan_or_runtime(cached, pc);
}

const struct frame_summary *stacks_look_up(struct domain *domain, uintptr_t pc)
{
    return pc ? look_up(stacks_of(domain), pc) : NULL;
}

struct stack_cursor stacks_caller(const struct domain *domain)
{
    return domain->is_running ? stack_of_caller(this_runtime(), domain->state)
                              : (struct stack_cursor){0};
}

/* The frames that a walk has just passed, with no boundary among them. */
enum { TRAIL_FRAMES = 32, LONGEST_CYCLE_FRAMES = 8 };

struct trail {
    int count;
    struct {
        uintptr_t pc;
        char *sp;
    } frames[TRAIL_FRAMES];
};

/* Passes whole turns of the recursion that the trail ends in, if it does, with no lookups: each
 * return address that is as before says where the next one is. Returns how many frames that was. */
static int pass_recursion(const struct trail *trail, struct stack_cursor *from, int most_frames)
{
    int first = TRAIL_FRAMES - 1;
    while (trail->frames[first].pc != from->pc)
        if (--first < TRAIL_FRAMES - LONGEST_CYCLE_FRAMES)
            return 0;
    int length = TRAIL_FRAMES - first, passed = 0;
    char *turn_start = trail->frames[first].sp;
    ptrdiff_t turn_bytes = from->sp - turn_start;
    for (; passed + length <= most_frames; passed += length) {
        struct stack_cursor probe = *from;
        for (int i = first + 1; i <= TRAIL_FRAMES; i++) {
            probe.sp =
                from->sp + (i < TRAIL_FRAMES ? trail->frames[i].sp - turn_start : turn_bytes);
            stack_load_pc(&probe);
            if (probe.pc != (i < TRAIL_FRAMES ? trail->frames[i].pc : from->pc))
                return passed;
        }
        from->sp += turn_bytes;
    }
    return passed;
}

static inline void walk(struct domain *domain, struct stack_cursor from, int most_steps)
{
    struct stacks *stacks = stacks_of(domain);
    struct walked_stack *out = &stacks->buffers[stacks->walking];
    const struct hidden_parent *hidden = hidden_parents;
    uint32_t count = 0, previous_id = NO_FRAME;
    bool is_whole = true;
    struct trail trail;
    trail.count = 0;
    for (int steps = 0; from.pc; steps++) {
        if (trail.count == TRAIL_FRAMES) {
            steps += pass_recursion(&trail, &from, most_steps - steps);
            trail.count = 0;
        }
        const struct frame_summary *frame = look_up(stacks, from.pc);
        is_whole = frame && frame->role == ROLE_ENTRY_FROM_C;
        if (!frame || steps == most_steps || count == STACK_MAX_FRAMES) {
            is_whole = false;
            break;
        }
        if (frame->role < ROLE_ENTRY_FROM_C) {
            out->frames[count] = frame->id;
            count += frame->id != previous_id;
            previous_id = frame->id;
            trail.frames[trail.count].pc = from.pc;
            trail.frames[trail.count++].sp = from.sp;
            stack_leave_frame(&from, frame->frame_bytes);
            continue;
        }
        trail.count = 0;
        stack_cross_boundary(this_runtime(), &from);
        if (!from.pc && !is_whole && hidden) {
            from = stack_of_fiber(this_runtime(), hidden->fiber);
            hidden = hidden->outer;
        }
    }
    out->count = count;
    out->is_cut = !is_whole;
}

void stacks_walk(struct domain *domain, struct stack_cursor from)
{
    walk(domain, from, MAX_STEPS);
}

bool stacks_ended_in_recursion(struct domain *domain)
{
    enum { FEW_FRAMES = 3 };
    const struct stacks *stacks = stacks_of(domain);
    const struct walked_stack *walked = &stacks->buffers[stacks->walking];
    return walked->is_cut && walked->count <= FEW_FRAMES;
}

void stacks_walk_from_depth(struct domain *domain, struct stack_cursor from, size_t depth_bytes)
{
    for (const char *target = from.sp + depth_bytes; from.sp < target;) {
        const struct frame_summary *frame = stacks_look_up(domain, from.pc);
        if (!frame || frame->role >= ROLE_ENTRY_FROM_C)
            break;
        stack_leave_frame(&from, frame->frame_bytes);
    }
    walk(domain, from, INT_MAX / 2);
}

bool stacks_push(struct domain *domain, struct record_header *record, struct record_stack *stack,
                 size_t record_bytes)
{
    struct stacks *stacks = stacks_of(domain);
    const struct walked_stack *new = &stacks->buffers[stacks->walking];
    const struct walked_stack *old = &stacks->buffers[!stacks->walking];
    uint32_t kept = 0, most = new->is_cut == old->is_cut ? MIN(new->count, old->count) : 0;
    while (kept < most && new->frames[new->count - 1 - kept] == old->frames[old->count - 1 - kept])
        kept++;
    record->item_count = new->count - kept;
    *stack = (struct record_stack){(uint16_t)kept, new->is_cut};
    if (!domain_push(domain, record, record_bytes, new->frames))
        return false;
    stacks->walking = !stacks->walking;
    return true;
}

void stacks_push_clue(struct domain *domain, enum clue_kind kind, uint64_t weight)
{
    struct clue_record record = {.header.type = RECORD_CLUE, .kind = kind, .weight = weight};
    domain->shared->totals.lost_samples +=
        !stacks_push(domain, &record.header, &record.stack, sizeof record);
}
