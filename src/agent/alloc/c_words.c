#include "agent/alloc/c_words.h"

#include "agent/alloc/rates.h"
#include "agent/alloc/sampler.h"
#include "agent/session/random.h"
#include "agent/stacks/stacks.h"
#include "runtime/block.h"
#include "wire/plan.h"

/* The runtime's count, as of c_words_settle. */
DOMAIN_LOCAL(uint64_t, settled_direct_words)

/* NO_COUNTER if OCaml came here for the collector, or from code that the agent does not know. */
static uint32_t counter_of_caller(struct domain *domain)
{
    uintptr_t pc = stacks_caller(domain).pc;
    const struct frame_summary *frame = stacks_look_up(domain, pc);
    if (!pc || (frame && frame->role >= ROLE_ENTRY_FROM_C))
        return counters_find(domain, NO_FRAME, 0);
    return frame && frame->role == ROLE_CALL ? counters_find(domain, frame->id, 0) : NO_COUNTER;
}

/* Adjacent blocks, and how far they have been walked. */
struct run {
    uintptr_t *header;
    const uintptr_t *end;
};

/* Samples the block that holds `word`, which is not before any earlier one. */
static void sample_word(struct domain *domain, struct taken_sample sample, struct run *run,
                        const uintptr_t *word)
{
    /* Another domain may already be promoting these; then their lengths are gone. */
    uint64_t words;
    while ((words = header_words(block_header(run->header + 1))) > 1 && run->header + words <= word)
        run->header += words;
    bool is_intact = words > 1 && run->header + words <= run->end;
    sample.value = is_intact ? run->header + 1 : NULL;
    sample.block_words = is_intact ? words : 0;
    sampler_offer(domain, sample, stacks_caller(domain));
}

static void draw_gap(struct domain *domain, struct known_caller *caller)
{
    caller->mean_gap_words = rates_minor_gap_words(domain, caller->counter);
    caller->quiet_words = (uint64_t)random_geometric(&domain->random, caller->mean_gap_words);
}

/* NULL as for counter_of_caller. Gaps have no memory, so callers may take each other's place. */
static struct known_caller *know_caller(struct domain *domain)
{
    uintptr_t pc = stacks_caller(domain).pc;
    struct known_caller *caller = &domain->stubs.known_callers[pc % KNOWN_CALLER_COUNT];
    if (caller->pc == pc && caller->minor_words)
        return caller;
    uint32_t counter = counter_of_caller(domain);
    if (counter == NO_COUNTER)
        return NULL;
    *caller = (struct known_caller){.pc = pc,
                                    .minor_words = &domain->shared->counters[counter].minor_words,
                                    .counter = counter};
    draw_gap(domain, caller);
    return caller;
}

static void charge_minor(struct domain *domain, struct known_caller *caller, struct run run)
{
    const uintptr_t *word = run.header;
    *caller->minor_words += (uint64_t)(run.end - word);
    while (caller->quiet_words < (uint64_t)(run.end - word)) {
        struct taken_sample sample = {.kind = SAMPLE_MINOR,
                                      .weight = caller->mean_gap_words,
                                      .unit = 1,
                                      .counter = caller->counter};
        word += caller->quiet_words;
        sample_word(domain, sample, &run, word++);
        draw_gap(domain, caller);
    }
    caller->quiet_words -= (uint64_t)(run.end - word);
}

void c_words_mark(struct domain *domain, uint64_t ocaml_words)
{
    domain->stubs.young_mark =
        STATE_FIELD(this_runtime(), domain->state, young_ptr) + ocaml_words * sizeof(uintptr_t);
}

void c_words_settle(struct domain *domain)
{
    if (!session_is_exact() || this_runtime()->is_stripped)
        return;
    struct stub_state *stubs = &domain->stubs;
    uint64_t direct_words = 0;
    if (*stubs->major_words != stubs->major_words_seen) {
        stubs->major_words_seen = *stubs->major_words;
        uint64_t so_far = runtime_word_counts(this_runtime(), domain->state).direct;
        direct_words = so_far - *settled_direct_words(domain);
        *settled_direct_words(domain) = so_far;
    }
    uintptr_t *lowest = (uintptr_t *)STATE_FIELD(this_runtime(), domain->state, young_ptr);
    uintptr_t *end = (uintptr_t *)STATE_FIELD(this_runtime(), domain->state, young_end);
    uintptr_t *mark = (uintptr_t *)stubs->young_mark;
    if (mark < lowest || mark > end)
        mark = end; /* the minor heap is new */
    stubs->young_mark = (uintptr_t)lowest;
    if (!session_is_active() || (mark == lowest && !direct_words))
        return;

    struct known_caller *caller = know_caller(domain);
    if (!caller)
        return;
    domain->shared->counters[caller->counter].direct_words += direct_words;
    charge_minor(domain, caller, (struct run){lowest, mark});
}

void stubs_on_c_allocation(void *self)
{
    c_words_settle(self);
}

void c_words_restart(struct domain *domain, uintptr_t young_ptr, uint64_t direct_words)
{
    domain->stubs.young_mark = young_ptr;
    *settled_direct_words(domain) = direct_words;
}

void c_words_after_minor_collection(struct domain *domain, uint64_t direct_words)
{
    c_words_mark(domain, 0);
    *settled_direct_words(domain) = MIN(*settled_direct_words(domain), direct_words);
}

/* Anything as large as the gap is always sampled. */
static void sample_one(struct domain *domain, enum sample_kind kind, uintptr_t *value,
                       uint64_t size, uint64_t gap)
{
    if (random_below(&domain->random, gap) >= size)
        return;
    struct taken_sample sample = {.kind = kind,
                                  .weight = MAX(size, gap),
                                  .unit = size,
                                  .block_words = header_words(block_header(value)),
                                  .counter = NO_COUNTER,
                                  .value = value};
    sampler_offer(domain, sample, stacks_caller(domain));
}

/* Returns whether the blocks are in the major heap. */
static bool count_unless_settled(struct domain *domain, struct run run)
{
    bool is_young = block_is_young(this_runtime(), domain->state, run.header + 1);
    struct known_caller *caller = session_is_sampled() ? know_caller(domain) : NULL;
    if (caller && is_young)
        charge_minor(domain, caller, run);
    else if (caller)
        domain->shared->counters[caller->counter].direct_words += (uint64_t)(run.end - run.header);
    return !is_young;
}

void c_words_note_block(struct domain *domain, uintptr_t *value)
{
    uint64_t words = header_words(block_header(value));
    if (count_unless_settled(domain, (struct run){value - 1, value - 1 + words}))
        sample_one(domain, SAMPLE_DIRECT, value, words, rates_direct_gap_words(domain));
}

void c_words_note_blocks(struct domain *domain, uintptr_t *first_header, const uintptr_t *end)
{
    struct run run = {first_header, end};
    if (!count_unless_settled(domain, run))
        return;
    /* Every so many words, from a random start. */
    uint32_t gap_words = rates_direct_gap_words(domain);
    struct taken_sample sample = {
        .kind = SAMPLE_DIRECT, .weight = gap_words, .unit = 1, .counter = NO_COUNTER};
    const uintptr_t *word = first_header + random_below(&domain->random, gap_words);
    for (; word < end; word += gap_words)
        sample_word(domain, sample, &run, word);
}

void c_words_add_off_heap(struct domain *domain, uintptr_t *value, uint64_t bytes)
{
    uint32_t position = counter_of_caller(domain);
    if (position == NO_COUNTER)
        return;
    domain->shared->counters[position].off_heap_bytes += bytes;
    sample_one(domain, SAMPLE_OFF_HEAP, value, bytes,
               rates_direct_gap_words(domain) * sizeof(uintptr_t));
}
