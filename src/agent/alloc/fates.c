#include "agent/alloc/fates.h"

#include "agent/alloc/pins.h"
#include "agent/alloc/rates.h"
#include "agent/session/random.h"
#include "runtime/block.h"
#include "runtime/heap.h"

struct watch {
    uintptr_t *value; /* NULL once only its pin is left */
    uint64_t weight;
    uint32_t counter;
    pin_id pin;
    uint8_t kind;
    uint8_t halvings;
    bool is_born_marked; /* it came after the cycle began, so its colour says nothing yet */
    bool has_been_judged;
    bool is_bigarray;
    bool is_unhandled; /* a continuation that no handler got */
};

struct fates {
    uint32_t young_count, major_count, free_count, used_count;
    bool has_young_bigarray;
    _Atomic uint64_t moved_in_cycle;
    /* Positions in `watches`. */
    uint16_t young[DOMAIN_MAX_WATCHED], major[DOMAIN_MAX_WATCHED], free[DOMAIN_MAX_WATCHED];
    struct watch watches[DOMAIN_MAX_WATCHED];
    union {
        struct fate_item fates[DOMAIN_MAX_WATCHED];
        struct census_item census[DOMAIN_MAX_WATCHED];
    } outgoing;
};

DOMAIN_LOCAL(struct fates, fates_of)

/* The runtime's count of cycles once the last one that we saw marked has ended. */
static uint64_t judged_cycle;

static void release(struct fates *fates, uint16_t position)
{
    pins_remove(fates->watches[position].pin);
    fates->free[fates->free_count++] = position;
}

/* In words, off the heap too. */
static uint64_t present_weight(const struct watch *watch)
{
    return (watch->weight << watch->halvings) /
           (watch->kind == SAMPLE_OFF_HEAP ? sizeof(uintptr_t) : 1);
}

/* For a dead block. Resuming a continuation takes its fiber out, and nothing else frees that. */
static bool is_dropped_fiber(const struct watch *watch)
{
    return this_runtime()->layout.has_fibers && watch->value && !watch->is_unhandled &&
           (uint8_t)block_header(watch->value) == TAG_CONTINUATION && watch->value[0] > 1;
}

/* Drops half of the lighter old blocks at random; the others then weigh double. */
static void thin_out(struct domain *domain, struct fates *fates)
{
    uint64_t total = 0;
    for (uint32_t i = 0; i < fates->major_count; i++)
        total += present_weight(&fates->watches[fates->major[i]]);
    uint64_t heavy = 2 * total / MAX(fates->major_count, 1);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < fates->major_count; i++) {
        struct watch *watch = &fates->watches[fates->major[i]];
        bool is_light = present_weight(watch) <= heavy;
        watch->halvings += is_light;
        if (is_light && random_below(&domain->random, 2))
            release(fates, fates->major[i]);
        else
            fates->major[kept++] = fates->major[i];
    }
    fates->major_count = kept;
}

uint32_t fates_next_watch(struct domain *domain)
{
    struct fates *fates = fates_of(domain);
    if (!fates->free_count && fates->used_count < DOMAIN_MAX_WATCHED)
        release(fates, (uint16_t)fates->used_count++);
    if (!fates->free_count && fates->major_count > DOMAIN_MAX_WATCHED / 4)
        thin_out(domain, fates);
    return fates->free_count ? fates->free[fates->free_count - 1] : NOT_WATCHED;
}

static void enter_major_heap(struct fates *fates, uint16_t position)
{
    if (this_runtime()->is_stripped) { /* nothing would tell when it moves or dies */
        release(fates, position);
        return;
    }
    struct watch *watch = &fates->watches[position];
    watch->is_born_marked = !watch->value || block_is_born_marked(this_runtime(), watch->value);
    fates->major[fates->major_count++] = position;
}

void fates_watch(struct domain *domain, struct followed_block block, bool is_young)
{
    struct fates *fates = fates_of(domain);
    uint16_t position = fates->free[--fates->free_count];
    fates->watches[position] = (struct watch){.value = block.value,
                                              .weight = block.weight,
                                              .counter = block.counter,
                                              .kind = block.kind,
                                              .is_bigarray = block.kind == SAMPLE_OFF_HEAP &&
                                                             pins_is_bigarray(block.value)};
    fates->has_young_bigarray |= fates->watches[position].is_bigarray;
    if (is_young)
        fates->young[fates->young_count++] = position;
    else
        enter_major_heap(fates, position);
}

bool fates_await_minor_collection(struct domain *domain)
{
    return fates_of(domain)->young_count > 0;
}

void fates_note_unhandled_effect(struct domain *domain)
{
    enum { LATEST_SAMPLES = 4 }; /* handlers on the way may allocate a little */
    struct fates *fates = fates_of(domain);
    uintptr_t running = STATE_FIELD(this_runtime(), domain->state, current_stack) + 1;
    for (uint32_t age = 1; age <= MIN(fates->young_count, LATEST_SAMPLES); age++) {
        struct watch *watch = &fates->watches[fates->young[fates->young_count - age]];
        watch->is_unhandled |= watch->value[0] == running;
    }
}

void fates_before_minor_collection(struct domain *domain)
{
    struct fates *fates = fates_of(domain);
    for (uint32_t i = 0; fates->has_young_bigarray && i < fates->young_count; i++) {
        struct watch *watch = &fates->watches[fates->young[i]];
        if (watch->is_bigarray && !watch->pin)
            watch->pin = pins_add(domain, watch->value);
    }
    fates->has_young_bigarray = false;
}

void fates_after_minor_collection(struct domain *domain)
{
    struct fates *fates = fates_of(domain);
    for (uint32_t i = 0; i < fates->young_count; i++) {
        uint16_t position = fates->young[i];
        struct watch *watch = &fates->watches[position];
        uintptr_t *promoted = block_promoted_to(watch->value);
        if (promoted)
            watch->value = promoted;
        /* Nor is a stack overflow seen there, after which a block may only seem to have moved. */
        bool can_be_read = !promoted || !this_runtime()->is_stripped;
        fates->outgoing.fates[i] = (struct fate_item){
            position, promoted ? FATE_MAJOR : FATE_DIED_YOUNG,
            can_be_read ? block_shape(this_runtime(), watch->value) : SHAPE_UNKNOWN,
            !promoted && is_dropped_fiber(watch)};
        rates_note_fate(domain, watch->counter, promoted);
        watch->value = promoted;
        if (promoted || pins_is_held(watch->pin))
            enter_major_heap(fates, position);
        else
            release(fates, position);
    }
    struct record_header record = {RECORD_FATES, fates->young_count};
    if (!domain_push(domain, &record, sizeof record, fates->outgoing.fates))
        domain->shared->totals.lost_fates += fates->young_count;
    fates->young_count = 0;
}

void fates_forget_young(struct domain *domain)
{
    struct fates *fates = fates_of(domain);
    domain->shared->totals.lost_fates += fates->young_count;
    while (fates->young_count)
        release(fates, fates->young[--fates->young_count]);
}

static void forget_major(struct domain *domain)
{
    struct fates *fates = fates_of(domain);
    domain->shared->totals.lost_fates += fates->major_count;
    while (fates->major_count)
        release(fates, fates->major[--fates->major_count]);
}

/* Whether the block, or else the data that it had, is still there. */
static bool survives_cycle(struct domain *domain, struct watch *watch)
{
    if (watch->value && (watch->is_born_marked || block_is_marked(this_runtime(), watch->value)))
        return !watch->is_bigarray || pins_owns_data(watch->value);
    if (watch->value && watch->is_bigarray) {
        watch->pin = watch->pin ? watch->pin : pins_add(domain, watch->value);
        watch->value = NULL;
        watch->is_born_marked =
            !watch->has_been_judged; /* its slices may be as dead, and unswept */
    }
    return pins_is_held(watch->pin);
}

/* The dead must go now: after sweeping, their memory is reused or unmapped. */
static void take_census(struct domain *domain, uint64_t now_ns)
{
    enum { PREFETCH_DISTANCE = 8 };
    struct fates *fates = fates_of(domain);
    struct census_record record = {.header.type = RECORD_CENSUS, .time_ns = now_ns};
    uint32_t kept = 0;
    for (uint32_t i = 0; i < fates->major_count; i++) {
        if (i + PREFETCH_DISTANCE < fates->major_count)
            __builtin_prefetch(
                (void *)((uintptr_t)fates->watches[fates->major[i + PREFETCH_DISTANCE]].value -
                         sizeof(uintptr_t)));
        uint16_t position = fates->major[i];
        struct watch *watch = &fates->watches[position];
        bool is_live = survives_cycle(domain, watch);
        if (is_live)
            fates->major[kept++] = position;
        else
            release(fates, position);
        if (watch->is_born_marked) {
            watch->is_born_marked = false;
            continue;
        }
        if (is_live || is_dropped_fiber(watch))
            fates->outgoing.census[record.header.item_count++] =
                (struct census_item){position, watch->halvings,
                                     !is_live       ? CENSUS_DROPPED_FIBER
                                     : watch->value ? CENSUS_LIVE
                                                    : CENSUS_SLICED};
        if (watch->kind == SAMPLE_MINOR && !watch->has_been_judged) {
            record.judged_promoted_words += present_weight(watch);
            record.short_lived_promoted_words += is_live ? 0 : present_weight(watch);
        }
        watch->has_been_judged = true;
    }
    fates->major_count = kept;
    if (!domain_push(domain, &record, sizeof record, fates->outgoing.census))
        domain->shared->totals.lost_fates += record.header.item_count;
}

static uint64_t cycles_completed(void)
{
    return runtime_collections(this_runtime(), runtime_state(this_runtime())).major_cycles;
}

static uint64_t weight_to_mark(const struct watch *watch)
{
    return watch->is_born_marked || watch->kind == SAMPLE_OFF_HEAP ? 0 : present_weight(watch);
}

uint32_t fates_choose(struct domain *domain, struct chosen_block *out, uint32_t count)
{
    const struct fates *fates = fates_of(domain);
    if (judged_cycle != cycles_completed())
        return 0; /* some may have been swept unseen */
    uint64_t total = 0;
    for (uint32_t i = 0; i < fates->major_count; i++)
        total += weight_to_mark(&fates->watches[fates->major[i]]);
    uint64_t gap = total / count + 1, next = random_below(&domain->random, gap), passed = 0;
    uint32_t chosen = 0;
    for (uint32_t i = 0; i < fates->major_count; i++) {
        const struct watch *watch = &fates->watches[fates->major[i]];
        for (passed += weight_to_mark(watch); next < passed; next += gap)
            out[chosen++] = (struct chosen_block){watch->value, fates->major[i]};
    }
    return chosen;
}

void fates_after_marking(void)
{
    judged_cycle = cycles_completed() + 1;
    uint64_t now_ns = host_now_ns();
    for (struct domain *domain = NULL; (domain = domain_after(domain));)
        take_census(domain, now_ns);
}

/* On 5.x every domain comes here; the first to ask takes a domain's blocks. */
static bool claim(struct domain *domain, uint64_t cycle)
{
    return atomic_exchange(&fates_of(domain)->moved_in_cycle, cycle) != cycle;
}

void fates_move(void (*update)(void *context, uintptr_t **pointer), void *context)
{
    uint64_t cycle = cycles_completed();
    for (struct domain *domain = NULL; (domain = domain_after(domain));) {
        /* 4.x may compact twice in a row. */
        if (!claim(domain, cycle) && !this_runtime()->layout.compacts_by_inversion)
            continue;
        struct fates *fates = fates_of(domain);
        if (cycle != judged_cycle)
            forget_major(domain); /* some may have been swept unseen */
        for (uint32_t i = 0; i < fates->major_count; i++)
            if (fates->watches[fates->major[i]].value)
                update(context, &fates->watches[fates->major[i]].value);
    }
}

void fates_after_compaction(void)
{
    uint64_t cycle = cycles_completed();
    for (struct domain *domain = NULL; (domain = domain_after(domain));)
        if (claim(domain, cycle))
            forget_major(domain);
}
