#include "agent/hooks/variables.h"

#include "agent/alloc/c_words.h"
#include "agent/alloc/fates.h"
#include "agent/gc/finalisers.h"
#include "agent/gc/timing.h"
#include "agent/gc/totals.h"
#include "runtime/pacing.h"

typedef void timing_hook(void);

enum { MINOR_BEGIN, MINOR_END, SLICE_BEGIN, SLICE_END, FINALISE_BEGIN, HOOK_COUNT };

struct hook_notes {
    uint64_t reached_in[MINOR_END + 1]; /* see hooks_check_reached */
    bool is_compacting;
};

DOMAIN_LOCAL(struct hook_notes, notes_of)

/* Each time that the agent goes in front of a different hook, it does so with another function. So
 * a program that puts back the value that it once found is rid of its own hook, as it expects. */
enum { LEVEL_COUNT = 4 };

static timing_hook *next_hooks[HOOK_COUNT][LEVEL_COUNT];
static unsigned used_levels[HOOK_COUNT];
static void (*next_scan_roots_hook)(uintptr_t, uintptr_t, uintptr_t, uintptr_t);

/* Never 0, which stands for a hook that has not been looked at yet. */
static uint64_t collection_number(const struct domain *domain)
{
    return runtime_collections(this_runtime(), domain->state).minor + 1;
}

static void on_minor_begin(void)
{
    struct domain *domain = domain_current();
    if (!domain)
        return;
    if (this_runtime()->is_stripped && domain->number > 0) {
        session_give_up(
            "it started a second domain, which gcblame cannot follow in a stripped static program");
        return;
    }
    notes_of(domain)->reached_in[MINOR_BEGIN] = collection_number(domain);
    timing_drop_unended(domain);
    /* With nobody to wait for, the rest of the section only tidies up after this collection. */
    if (runtime_has_one_domain(this_runtime()))
        timing_continue_as(domain, BY_STOP_THE_WORLD, PHASE_MINOR);
    timing_enter(domain, PHASE_MINOR, BY_MINOR_HOOK);
    timing_give_reason(domain, pacing_minor_reason(this_runtime(), domain->state));
    totals_begin_promotion(domain);
    causes_begin_minor_collection(domain);
    timing_facts(domain)->minors_joined++;
    timing_facts(domain)->minors_led += !this_runtime()->layout.has_domains;
    if (session_counts_lines()) {
        c_words_settle(domain);
        fates_before_minor_collection(domain);
    }
}

static void on_minor_end(void)
{
    struct domain *domain = domain_current();
    if (domain) {
        notes_of(domain)->reached_in[MINOR_END] = collection_number(domain);
        c_words_after_minor_collection(domain, totals_end_promotion(domain).direct);
        timing_switch_cause(domain, NO_CAUSE);
        if (this_runtime()->is_stripped && fates_await_minor_collection(domain))
            fates_after_minor_collection(domain);
        timing_leave_hook(domain, BY_MINOR_HOOK);
    }
}

/* For the slices that 5.x does inside other work, where no wrapper sees them. */
static void on_slice_begin(void)
{
    struct domain *domain = domain_current();
    if (!domain)
        return;
    timing_enter(domain, PHASE_MARK, BY_SLICE_HOOK);
    if (this_runtime()->is_stripped) { /* no wrapper sees any */
        timing_give_reason(domain, REASON_PACED);
        timing_facts(domain)->major_slices++;
    }
}

static void on_slice_end(void)
{
    struct domain *domain = domain_current();
    if (domain)
        timing_leave_hook(domain, BY_SLICE_HOOK);
}

static void on_finalise_begin(void)
{
    finalisers_begin_batch();
}

struct root_action {
    uintptr_t function, data;
};

static void move_root(void *context, uintptr_t **pointer)
{
    const struct root_action *action = context;
    if (this_runtime()->layout.root_action_takes_data)
        ((void (*)(uintptr_t, void *, void *))action->function)(action->data, *pointer, pointer);
    else
        ((void (*)(void *, void *))action->function)(*pointer, pointer);
}

/* 4.x passes only the action. At any time but in a compaction, it would keep samples alive. */
static void on_scan_roots(uintptr_t action, uintptr_t flags, uintptr_t data, uintptr_t state)
{
    struct domain *domain = domain_current();
    if (domain && (notes_of(domain)->is_compacting ||
                   (void *)action == this_runtime()->symbols[SYMBOL_INVERT_ROOT]))
        fates_move(move_root, &(struct root_action){action, data});
    if (next_scan_roots_hook)
        next_scan_roots_hook(action, flags, data, state);
}

/* The agent's part lies within the next hook's. */
static void run_hook(int hook, int level)
{
    static timing_hook *const ours[HOOK_COUNT] = {on_minor_begin, on_minor_end, on_slice_begin,
                                                  on_slice_end, on_finalise_begin};
    bool is_end = hook == MINOR_END || hook == SLICE_END;
    if (is_end)
        ours[hook]();
    if (next_hooks[hook][level])
        next_hooks[hook][level]();
    if (!is_end)
        ours[hook]();
}

#define EACH_LEVEL(X, hook) X(hook, 0) X(hook, 1) X(hook, 2) X(hook, 3)
#define EACH_ENTRY(X)                                                                              \
    EACH_LEVEL(X, 0) EACH_LEVEL(X, 1) EACH_LEVEL(X, 2) EACH_LEVEL(X, 3) EACH_LEVEL(X, 4)
#define DEFINE_ENTRY(hook, level)                                                                  \
    static void entry_##hook##_##level(void)                                                       \
    {                                                                                              \
        run_hook(hook, level);                                                                     \
    }
#define LIST_ENTRY(hook, level) [hook][level] = entry_##hook##_##level,
EACH_ENTRY(DEFINE_ENTRY)
static timing_hook *const entries[HOOK_COUNT][LEVEL_COUNT] = {EACH_ENTRY(LIST_ENTRY)};

static void chain(int hook)
{
    timing_hook *_Atomic *variable = this_runtime()->symbols[SYMBOL_MINOR_BEGIN_HOOK + hook];
    timing_hook *found = *variable;
    unsigned level = 0;
    while (level < used_levels[hook] && found != next_hooks[hook][level] &&
           found != entries[hook][level])
        level++;
    if (level == LEVEL_COUNT || found == entries[hook][level])
        return;
    used_levels[hook] = MAX(used_levels[hook], level + 1);
    next_hooks[hook][level] = found;
    *variable = entries[hook][level];
}

/* Only once: if the program has since chained a hook to ours, a second time would make a loop. */
void hooks_chain(void)
{
    static bool has_timing_hooks, has_roots_hook;
    for (int hook = 0; !has_timing_hooks && hook < HOOK_COUNT; hook++)
        if (!this_runtime()->layout.has_gc_phase || (hook != SLICE_BEGIN && hook != SLICE_END))
            chain(hook);
    has_timing_hooks = true;
    if (session_counts_lines() && !has_roots_hook && !this_runtime()->is_stripped) {
        has_roots_hook = true;
        __typeof__(next_scan_roots_hook) *variable =
            this_runtime()->symbols[SYMBOL_SCAN_ROOTS_HOOK];
        next_scan_roots_hook = *variable;
        *variable = on_scan_roots;
    }
}

void hooks_check_reached(struct domain *domain)
{
    uint64_t now = collection_number(domain);
    for (int hook = MINOR_BEGIN; hook <= MINOR_END; hook++) {
        uint64_t *reached = &notes_of(domain)->reached_in[hook];
        bool is_lost = *reached && *reached + 2 <= now;
        if (is_lost)
            chain(hook);
        if (is_lost && hook == MINOR_BEGIN)
            domain->shared->totals.untimed_pauses += now - *reached;
        if (is_lost || !*reached)
            *reached = now;
    }
}

void hooks_note_compacting(struct domain *domain, bool is_compacting)
{
    notes_of(domain)->is_compacting = is_compacting;
}
