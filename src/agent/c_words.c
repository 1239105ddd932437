#include "agent/c_words.h"

#include "agent/random.h"
#include "runtime/block.h"
#include "wire/plan.h"

static struct stack_cursor caller_of(const struct domain *domain)
{
    return domain->is_running ? stack_of_caller(&agent.runtime, domain->state)
                              : (struct stack_cursor){0};
}

/* NO_TALLY if OCaml came here for the collector, or from code that the agent does not know. */
static uint32_t tally_of_caller(struct domain *domain)
{
    uintptr_t pc = caller_of(domain).pc;
    const struct frame_summary *frame = stacks_look_up(domain, pc);
    if (!pc || (frame && frame->role >= ROLE_ENTRY_FROM_C))
        return tallies_find(domain, NO_FRAME, 0);
    return frame && frame->role == ROLE_CALL ? tallies_find(domain, frame->id, 0) : NO_TALLY;
}

/* Takes a sample at every `gap_words`-th word of adjacent blocks, from a random start. */
static void sample_run(struct domain *domain, struct taken_sample sample, uintptr_t *header,
                       const uintptr_t *end, uint32_t gap_words)
{
    sample.weight = gap_words;
    sample.unit = MIN((uint64_t)(end - header), gap_words / 2);
    const uintptr_t *word = header + random_below(&domain->measures.sampler.random, gap_words);
    for (; word < end; word += gap_words) {
        /* Another domain may already be promoting these; then their lengths are gone. */
        uint64_t words;
        while ((words = header_words(block_header(header + 1))) > 1 && header + words <= word)
            header += words;
        bool is_intact = words > 1 && header + words <= end;
        sample.value = is_intact ? header + 1 : NULL;
        sample.block_words = is_intact ? words : 0;
        sampler_take(domain, &sample, caller_of(domain));
    }
}

void c_words_mark(struct domain *domain, uint64_t ocaml_words)
{
    domain->block.young_mark =
        STATE_FIELD(&agent.runtime, domain->state, young_ptr) + ocaml_words * sizeof(uintptr_t);
}

void c_words_settle(struct domain *domain)
{
    struct thread_block *block = &domain->block;
    uint64_t direct_words = 0;
    if (*block->major_words != block->major_words_seen) {
        block->major_words_seen = *block->major_words;
        uint64_t so_far = runtime_word_counts(&agent.runtime, domain->state).direct;
        direct_words = so_far - domain->measures.settled_direct_words;
        domain->measures.settled_direct_words = so_far;
    }
    uintptr_t *lowest = (uintptr_t *)STATE_FIELD(&agent.runtime, domain->state, young_ptr);
    uintptr_t *end = (uintptr_t *)STATE_FIELD(&agent.runtime, domain->state, young_end);
    uintptr_t *mark = (uintptr_t *)block->young_mark;
    if (mark < lowest || mark > end)
        mark = end; /* the minor heap is new */
    block->young_mark = (uintptr_t)lowest;
    if (!agent.is_active || !agent.counts_lines || (mark == lowest && !direct_words))
        return;

    uint32_t position = tally_of_caller(domain);
    if (position == NO_TALLY)
        return;
    struct tally *tally = &domain->shared->tallies[position];
    tally->minor_words += (uint64_t)(mark - lowest);
    tally->direct_words += direct_words;
    sample_run(domain, (struct taken_sample){.kind = SAMPLE_MINOR, .tally = position}, lowest, mark,
               sampler_minor_gap_words(domain, position));
}

/* Anything as large as the gap is always sampled. */
static void sample_one(struct domain *domain, enum sample_kind kind, uintptr_t *value,
                       uint64_t size, uint64_t gap)
{
    if (random_below(&domain->measures.sampler.random, gap) >= size)
        return;
    struct taken_sample sample = {.kind = kind,
                                  .weight = MAX(size, gap),
                                  .unit = size,
                                  .block_words = header_words(block_header(value)),
                                  .tally = NO_TALLY,
                                  .value = value};
    sampler_take(domain, &sample, caller_of(domain));
}

void c_words_sample_major(struct domain *domain, uintptr_t *value)
{
    if (!block_is_young(&agent.runtime, domain->state, value))
        sample_one(domain, SAMPLE_DIRECT, value, header_words(block_header(value)),
                   sampler_direct_gap_words(domain));
}

void c_words_sample_major_run(struct domain *domain, uintptr_t *first_header, const uintptr_t *end)
{
    if (!block_is_young(&agent.runtime, domain->state, first_header + 1))
        sample_run(domain, (struct taken_sample){.kind = SAMPLE_DIRECT, .tally = NO_TALLY},
                   first_header, end, sampler_direct_gap_words(domain));
}

void c_words_add_off_heap(struct domain *domain, uintptr_t *value, uint64_t bytes)
{
    uint32_t position = tally_of_caller(domain);
    if (position == NO_TALLY)
        return;
    domain->shared->tallies[position].off_heap_bytes += bytes;
    sample_one(domain, SAMPLE_OFF_HEAP, value, bytes,
               sampler_direct_gap_words(domain) * sizeof(uintptr_t));
}
