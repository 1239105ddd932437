#include "collect/domain_reader.h"

#include "base/containers.h"
#include "base/macros.h"
#include "runtime/block.h"

#include <fcntl.h>
#include <math.h>
#include <string.h>
#include <sys/mman.h>

/* No machine allocates this fast, even untouched pages of huge blocks. */
enum { MAX_WORDS_PER_NS = 1 << 16 };

struct domain_reader *domain_reader_open(int memory, uint32_t number)
{
    struct stat status;
    int seals = fcntl(memory, F_GET_SEALS);
    if (number >= PROCESS_MAX_DOMAINS || seals < 0 || !(seals & F_SEAL_SHRINK) ||
        fstat(memory, &status) || status.st_size != sizeof(struct shared_domain))
        return NULL;
    void *shared =
        mmap(NULL, sizeof(struct shared_domain), PROT_READ | PROT_WRITE, MAP_SHARED, memory, 0);
    if (shared == MAP_FAILED)
        return NULL;
    struct domain_reader *reader = memory_zeroed(1, sizeof *reader);
    reader->shared = shared;
    reader->ring.domain = number;
    return reader;
}

void domain_reader_close(struct domain_reader *reader)
{
    munmap(reader->shared, sizeof *reader->shared);
    ring_reader_free(&reader->ring);
    cpu_reader_free(&reader->cpu);
    arrfree(reader->counters);
    arrfree(reader->blocks);
    free(reader);
}

bool domain_reader_drain(struct domain_reader *reader, struct stack_builder *builder,
                         struct open_interval *out)
{
    static _Alignas(8) uint8_t copy[RING_BYTES];
    size_t size = ring_take(&reader->shared->ring, &reader->ring_read_bytes, copy);
    return reader->shared->magic == SHARED_MAGIC && size != SIZE_MAX &&
           ring_reader_read(&reader->ring, builder, copy, size, out);
}

/* How far `now` is ahead of `*seen`, which catches up. A counter may step back a little: a site
 * is uncounted while it waits for the collector, and OCaml 4.13 forgets words at Stack_overflow. */
static uint64_t advance(uint64_t *seen, uint64_t now)
{
    uint64_t gained = now > *seen ? now - *seen : 0;
    *seen += gained;
    return gained;
}

struct collection {
    struct domain_reader *reader;
    struct stack_builder *builder;
    uint64_t elapsed_ns;
    struct interval *out;
};

static bool add_site(struct collection *collection, uint64_t site, struct site_words row)
{
    row.site = site;
    row.domain = collection->reader->ring.domain;
    collection->reader->attributed_minor_words += row.minor_words;
    collection->reader->attributed_direct_words += row.direct_words;
    if (row.site)
        arrput(collection->out->sites, row);
    return row.site != 0;
}

static bool learn_block(struct collection *collection, uint32_t frame_id, unsigned block,
                        uint64_t words)
{
    uint64_t site = stack_builder_site(collection->builder, frame_id, block);
    arrput(collection->reader->blocks, ((struct site_block){(uint32_t)site, (uint32_t)words}));
    return site && words <= MAX_YOUNG_WORDS;
}

/* The plan is large and read at random, so it is asked only once, and only if need be. */
static bool learn_blocks(struct collection *collection, const struct site_counter *counter,
                         struct counter_progress *seen)
{
    uint32_t frame_id = counter->frame_id;
    uint64_t lone_words = counter->lone_block_words;
    seen->first_block = (uint32_t)arrlenu(collection->reader->blocks);
    seen->block_count = 1;
    if (lone_words)
        return learn_block(collection, frame_id, 0, lone_words);
    struct planned_frame known = binaries_find_frame(collection->builder->binaries, frame_id);
    if (!known.frame || !known.frame->site)
        return false;
    const struct plan_site *site = &plan_sites(known.binary->plan)[known.frame->site - 1];
    const uint16_t *words = plan_block_words(known.binary->plan) + site->first_block;
    seen->block_count = site->block_count;
    for (unsigned block = 0; block < site->block_count; block++)
        if (!learn_block(collection, frame_id, block, words[block]))
            return false;
    return true;
}

static bool collect_allocation_point(struct collection *collection,
                                     const struct site_counter *counter, uint32_t countdown,
                                     struct counter_progress *seen)
{
    uint64_t executions =
        counter_executions(counter, &collection->reader->shared->countdowns[countdown]);
    if (executions > 4 * collection->elapsed_ns)
        return false;
    uint64_t runs = advance(&seen->executions, executions);
    if (runs && !seen->block_count && !learn_blocks(collection, counter, seen))
        return false;
    for (uint32_t i = 0; runs && i < seen->block_count; i++) {
        struct site_block block = collection->reader->blocks[seen->first_block + i];
        add_site(collection, block.site, (struct site_words){.minor_words = runs * block.words});
    }
    return true;
}

static bool collect_c_call(struct collection *collection, const struct site_counter *counter,
                           struct counter_progress *seen)
{
    struct site_words row = {.minor_words = advance(&seen->minor_words, counter->minor_words),
                             .direct_words = advance(&seen->direct_words, counter->direct_words),
                             .off_heap_bytes =
                                 advance(&seen->off_heap_bytes, counter->off_heap_bytes)};
    uint64_t all_bits = row.minor_words | row.direct_words | row.off_heap_bytes / 8;
    if (all_bits / MAX_WORDS_PER_NS > collection->elapsed_ns)
        return false;
    return !(all_bits | row.off_heap_bytes) ||
           add_site(collection, stack_builder_site(collection->builder, counter->frame_id, 0), row);
}

static bool collect_probes(struct collection *collection, const struct site_counter *counter,
                           unsigned block, struct counter_progress *seen)
{
    /* The agent adds to the words first, so their variance may come an interval late. */
    double variance = counter->minor_variance - seen->minor_variance;
    uint64_t words = advance(&seen->minor_words, counter->minor_words);
    if (!(variance >= 0 && variance < 0x1p100) || words / MAX_WORDS_PER_NS > collection->elapsed_ns)
        return false;
    if (!words)
        return true;
    seen->minor_variance += variance;
    collection->reader->has_estimates = true;
    double probes = variance >= 1 ? round(pow((double)words, 2) / variance) : 1;
    struct site_words row = {.minor_words = words,
                             .minor_error_words = (uint64_t)sqrt(variance),
                             .minor_probes = (uint64_t)CLAMP(probes, 1, (double)words)};
    return add_site(collection, stack_builder_site(collection->builder, counter->frame_id, block),
                    row);
}

static bool collect_site(struct collection *collection, const struct site_counter *counter,
                         struct counter_progress *seen)
{
    uint32_t countdown = *(const volatile uint32_t *)&counter->countdown;
    if (countdown >= COUNTER_OF_PROBES)
        return collect_probes(collection, counter, countdown - COUNTER_OF_PROBES, seen);
    if (!countdown)
        return collect_c_call(collection, counter, seen);
    return countdown <= PROCESS_MAX_COUNTDOWNS &&
           collect_allocation_point(collection, counter, countdown - 1, seen);
}

static bool collect_sites(struct collection *collection)
{
    enum { PREFETCH_DISTANCE = 16 };
    struct domain_reader *reader = collection->reader;
    uint32_t count = atomic_load_explicit(&reader->shared->counter_count, memory_order_acquire);
    if (count > DOMAIN_MAX_COUNTERS || count < arrlenu(reader->counters))
        return false;
    while (arrlenu(reader->counters) < count)
        arrput(reader->counters, (struct counter_progress){0});
    for (uint32_t i = 0; i < count; i++) {
        const struct site_counter *counter = &reader->shared->counters[i];
        if (i + PREFETCH_DISTANCE < count) /* countdowns lie as far apart as their sites */
            __builtin_prefetch(
                &reader->shared->countdowns[(counter[PREFETCH_DISTANCE].countdown - 1) %
                                            PROCESS_MAX_COUNTDOWNS]);
        if (!collect_site(collection, counter, &reader->counters[i]))
            return false;
    }
    return true;
}

static struct cause_usage *row_of_cause(struct interval *interval, enum gc_cause cause)
{
    arreach (row, interval->causes)
        if (row->cause == cause)
            return row;
    arrput(interval->causes, (struct cause_usage){.cause = cause});
    return &arrlast(interval->causes);
}

static bool collect_causes(struct collection *collection, const struct domain_totals *now)
{
    for (int cause = 0; cause < CAUSE_COUNT; cause++) {
        if (!(now->measured_causes >> cause & 1))
            continue;
        struct cause_totals *seen = &collection->reader->totals.causes[cause];
        struct cause_totals gained = {advance(&seen->minor_cpu_ns, now->causes[cause].minor_cpu_ns),
                                      advance(&seen->major_cpu_ns, now->causes[cause].major_cpu_ns),
                                      advance(&seen->load, now->causes[cause].load)};
        if (MAX(MAX(gained.minor_cpu_ns, gained.major_cpu_ns), gained.load / MAX_WORDS_PER_NS) >
            collection->elapsed_ns)
            return false;
        struct cause_usage *row = row_of_cause(collection->out, cause);
        row->minor_cpu_ns += gained.minor_cpu_ns;
        row->major_cpu_ns += gained.major_cpu_ns;
        row->load += gained.load;
    }
    return true;
}

static bool collect_totals(struct collection *collection, struct domain_totals now)
{
    struct domain_totals *seen = &collection->reader->totals;
    struct domain_usage row = {
        .domain = collection->reader->ring.domain,
        .minor_words = advance(&seen->minor_words, now.minor_words),
        .direct_words = advance(&seen->direct_words, now.direct_words),
        .promoted_words = advance(&seen->promoted_words, now.promoted_words),
        .stopped_ns = advance(&seen->stopped_ns, now.stopped_ns),
        .finaliser_cpu_ns = advance(&seen->finaliser_cpu_ns, now.finaliser_cpu_ns),
        .agent_cpu_ns = advance(&seen->agent_cpu_ns, now.agent_cpu_ns),
    };
    if (collection->builder->profile->session.cpu_samples_hz)
        row.agent_cpu_ns += cpu_reader_take_cost_ns(
            &collection->reader->cpu, &collection->reader->shared->cpu, collection->elapsed_ns);
    uint64_t longest_ns = MAX(row.stopped_ns, MAX(row.finaliser_cpu_ns, row.agent_cpu_ns));
    for (int phase = 0; phase < PHASE_COUNT; phase++) {
        row.phase_cpu_ns[phase] = advance(&seen->phase_cpu_ns[phase], now.phase_cpu_ns[phase]);
        longest_ns = MAX(longest_ns, row.phase_cpu_ns[phase]);
    }
    advance(&seen->untimed_pauses, now.untimed_pauses);
    advance(&seen->lost_pauses, now.lost_pauses);
    advance(&seen->lost_samples, now.lost_samples);
    advance(&seen->lost_fates, now.lost_fates);
    advance(&seen->unprobed_stretches, now.unprobed_stretches);
    advance(&seen->forks, now.forks);
    uint64_t all_words = row.minor_words | row.direct_words | row.promoted_words;
    if (longest_ns > collection->elapsed_ns ||
        all_words / MAX_WORDS_PER_NS > collection->elapsed_ns)
        return false;
    arrput(collection->out->domains, row);
    return true;
}

bool domain_reader_collect(struct domain_reader *reader, struct stack_builder *builder,
                           uint64_t elapsed_ns, bool is_end, struct interval *out)
{
    struct collection collection = {reader, builder, elapsed_ns, out};
    if (reader->shared->magic != SHARED_MAGIC || !collect_sites(&collection))
        return false;
    struct domain_totals now = reader->shared->totals;
    if (is_end)
        ring_reader_flush(&reader->ring, out);
    if (is_end && !reader->shared->is_final) {
        if (!reader->has_estimates)
            now.minor_words = MAX(now.minor_words, reader->attributed_minor_words);
        now.direct_words = MAX(now.direct_words, reader->attributed_direct_words);
    }
    return collect_totals(&collection, now) && collect_causes(&collection, &now);
}
