#include "agent/alloc/sampler.h"

#include "agent/alloc/fates.h"
#include "agent/alloc/rates.h"
#include "agent/session/random.h"
#include "agent/stacks/stacks.h"
#include "runtime/block.h"

/* A stack that is cut within List.map does not say who called it. Walking to its root is dear, so
 * one such sample stands for several. Returns for how many, or 0 if this one is dropped. */
static uint64_t walk(struct domain *domain, struct stack_cursor from)
{
    enum { DEEPEST_BYTES = 8 << 20, BYTES_PER_SAMPLE = 512 << 10 };
    stacks_walk(domain, from);
    size_t depth_bytes = stacks_ended_in_recursion(domain)
                             ? stack_depth_bytes(this_runtime(), domain->state, from)
                             : 0;
    if (!depth_bytes || depth_bytes > DEEPEST_BYTES)
        return 1;
    uint64_t samples = 1 + depth_bytes / BYTES_PER_SAMPLE;
    if (random_below(&domain->random, samples))
        return 0;
    stacks_walk_from_depth(domain, from, 0);
    return samples;
}

/* With the stack last walked. */
static void take(struct domain *domain, const struct taken_sample *sample)
{
    bool is_young = sample->value && block_is_young(this_runtime(), domain->state, sample->value);
    bool is_followed = sample->value && (is_young || sample->kind != SAMPLE_MINOR);
    struct sample_record record = {
        .header.type = RECORD_SAMPLE,
        .watch = is_followed ? fates_next_watch(domain) : NOT_WATCHED,
        .weight = sample->weight,
        .unit = sample->unit,
        .block_words = sample->block_words,
        .kind = (uint8_t)sample->kind,
        .fate = sample->kind == SAMPLE_MINOR || is_young ? FATE_UNKNOWN : FATE_MAJOR,
        .shape = sample->kind == SAMPLE_DIRECT ? SHAPE_OTHER : SHAPE_UNKNOWN,
        .block = sample->block,
        .room = is_young ? (uint8_t)(1 + (ALL_ROOM - 1) *
                                             runtime_minor_room(this_runtime(), domain->state,
                                                                (uintptr_t)sample->value))
                         : 0,
    };
    if (!stacks_push(domain, &record.header, &record.stack, sizeof record))
        domain->shared->totals.lost_samples++;
    else if (record.watch != NOT_WATCHED)
        fates_watch(domain,
                    (struct followed_block){sample->value, sample->weight, sample->counter,
                                            (uint8_t)sample->kind},
                    is_young);
    else
        domain->shared->totals.lost_fates += is_followed;
}

void sampler_offer(struct domain *domain, struct taken_sample probe, struct stack_cursor from)
{
    uint64_t per_word = probe.kind == SAMPLE_OFF_HEAP ? sizeof(uintptr_t) : 1;
    uint64_t gap = per_word * rates_sample_gap_words(domain, probe.counter,
                                                     MAX(probe.weight / per_word, 1), from);
    if (gap > probe.weight && random_below(&domain->random, gap) >= probe.weight)
        return;
    uint64_t start_ns = host_now_ns();
    probe.weight = MAX(probe.weight, gap) * walk(domain, from);
    if (probe.weight)
        take(domain, &probe);
    if (!domain->is_in_pause)
        domain->shared->totals.agent_cpu_ns += host_short_work_cpu_ns(start_ns);
}
