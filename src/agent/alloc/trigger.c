#include "agent/alloc/trigger.h"

#include "agent/alloc/rates.h"
#include "agent/alloc/sampler.h"
#include "agent/session/random.h"
#include "agent/stacks/stacks.h"
#include <sys/resource.h>

/* Ours lies in the middle of a word, which tells it from Memprof's. A poll point tests for equality
 * too, so a trigger that the pointer could rest on would slow a loop that does not allocate. */
enum { WORD_BYTES = sizeof(uintptr_t), HALF_WORD_BYTES = WORD_BYTES / 2 };

struct probe {
    uintptr_t word; /* 0 if none falls in this minor heap */
    uint64_t weight;
};

DOMAIN_LOCAL(struct probe, next_probe)

static struct probe draw_probe_below(struct domain *domain, uintptr_t word)
{
    uintptr_t start = STATE_FIELD(this_runtime(), domain->state, young_start);
    uint32_t gap_words = rates_probe_gap_words(domain);
    uint64_t bytes = WORD_BYTES * (1 + (uint64_t)random_geometric(&domain->random, gap_words));
    return (struct probe){word < start + bytes ? 0 : word - bytes, gap_words};
}

bool trigger_is_ours(struct caml_state *state)
{
    return *memprof_trigger(this_runtime(), state) % WORD_BYTES == HALF_WORD_BYTES;
}

bool trigger_alone_was_passed(struct domain *domain)
{
    const struct runtime *runtime = this_runtime();
    uintptr_t pointer = STATE_FIELD(runtime, domain->state, young_ptr);
    uintptr_t trigger = *memprof_trigger(runtime, domain->state);
    return trigger_is_ours(domain->state) &&
           STATE_FIELD(runtime, domain->state, young_limit) == trigger && pointer < trigger &&
           pointer >=
               MAX(domain->memprof_trigger, STATE_FIELD(runtime, domain->state, young_trigger));
}

/* A probe leads into C, where the end of the stack kills the program instead of raising
 * Stack_overflow. The margin is wide, since the stack grows until the probe is reached. */
static bool is_stack_nearly_full(struct domain *domain)
{
    if (ARCH_CHECKS_STACK_FOR_GC || this_runtime()->layout.has_fibers)
        return false;
    static uint64_t limit_bytes;
    if (!limit_bytes)
        limit_bytes = host_limit(RLIMIT_STACK) ?: UINT64_MAX;
    return stack_depth_bytes(this_runtime(), domain->state, stacks_caller(domain)) >
           limit_bytes / 4 * 3;
}

static void arm_for(struct domain *domain, struct probe probe)
{
    if (probe.word && is_stack_nearly_full(domain)) {
        probe.word = 0;
        domain->shared->totals.unprobed_stretches++;
    }
    if (!trigger_is_ours(domain->state))
        domain->memprof_trigger = *memprof_trigger(this_runtime(), domain->state);
    *next_probe(domain) = probe;
    memprof_set_trigger(this_runtime(), domain->state,
                        probe.word >= domain->memprof_trigger && probe.word
                            ? probe.word + HALF_WORD_BYTES
                            : domain->memprof_trigger);
}

void trigger_arm(struct domain *domain)
{
    if (session_is_sampled())
        arm_for(domain,
                draw_probe_below(domain, STATE_FIELD(this_runtime(), domain->state, young_ptr)));
}

void trigger_give_back(struct caml_state *state)
{
    if (session_is_sampled() && trigger_is_ours(state))
        memprof_set_trigger(this_runtime(), state, domain_reserve(state)->memprof_trigger);
}

void trigger_give_all_back(void)
{
    for (struct domain *domain = NULL; (domain = domain_after(domain));)
        trigger_give_back(domain->state);
}

void trigger_follow_memprof(struct domain *domain)
{
    uintptr_t found = *memprof_trigger(this_runtime(), domain->state);
    if (!trigger_is_ours(domain->state)) {
        if (found != domain->memprof_trigger || next_probe(domain)->word >= found)
            trigger_arm(domain);
        return;
    }
    /* 4.x lowers whatever trigger it finds, to pass over a block that it has sampled. */
    uintptr_t lowered_bytes = next_probe(domain)->word + HALF_WORD_BYTES - found;
    uintptr_t start = STATE_FIELD(this_runtime(), domain->state, young_start);
    if (lowered_bytes) {
        domain->memprof_trigger = MAX(domain->memprof_trigger - lowered_bytes, start);
        trigger_arm(domain);
    }
}

static void take(struct domain *domain, struct probe probe, struct young_allocation allocation,
                 uintptr_t *header)
{
    struct taken_sample sample = {
        .kind = SAMPLE_MINOR, .weight = probe.weight, .unit = 1, .block_words = allocation.words};
    for (; allocation.block_lengths; sample.block++) {
        sample.block_words = allocation.block_lengths[sample.block] + 2U;
        if (probe.word < (uintptr_t)(header + sample.block_words))
            break;
        header += sample.block_words;
    }
    struct stack_cursor from = stacks_caller(domain);
    const struct frame_summary *site = stacks_look_up(domain, from.pc);
    if (from.pc && !site)
        return; /* a plugin that could not be read: its words stay untraced */
    bool is_runtime = !site || site->role >= ROLE_ENTRY_FROM_C;
    sample.counter =
        counters_find(domain, is_runtime ? NO_FRAME : site->id, COUNTER_OF_PROBES + sample.block);
    if (sample.counter == NO_COUNTER)
        return;
    struct site_counter *counter = &domain->shared->counters[sample.counter];
    counter->minor_words += probe.weight;
    counter->minor_variance += (double)probe.weight * (double)(probe.weight - 1);
    sample.value = header + 1;
    /* A failed bounds check can leave the block unwritten, and an old 0 would read as promoted. */
    *header = header_of_raw_block(sample.block_words);
    sampler_offer(domain, sample, from);
}

void trigger_probe(struct domain *domain, struct young_allocation allocation, bool was_drawn_for)
{
    uintptr_t lowest = STATE_FIELD(this_runtime(), domain->state, young_ptr);
    uintptr_t end = lowest + allocation.words * WORD_BYTES;
    struct probe probe = *next_probe(domain);
    if (!was_drawn_for || probe.word >= end) /* after an attach, the pointer may have been stale */
        probe = draw_probe_below(domain, end);
    for (; probe.word >= lowest; probe = draw_probe_below(domain, probe.word))
        if (allocation.is_tracked)
            take(domain, probe, allocation, (uintptr_t *)lowest);
    arm_for(domain, probe);
}
