#include "agent/gc/totals.h"

#include "agent/host/sandbox.h"
#include "agent/session/link.h"
#include "runtime/stack.h"

struct totals {
    /* Added to the runtime's counts: less what came before profiling, plus ended domains'. */
    struct word_counts offset;
    uint64_t heap_words;
    uint64_t slow_figures_ns; /* when those that cost a system call or a lock were last read */
    uint64_t ring_read_bytes, ring_read_ns; /* the recorder's last sign of life */
    uint64_t own_minors_before;             /* where each domain counts them for itself */
    uint64_t direct_before_promotion;
    bool is_promoting, has_ended;
};

DOMAIN_LOCAL(struct totals, totals_of)

static const uint64_t slow_figures_period_ns = 5 * NS_PER_MS;
static const uint64_t recorder_silence_ns = NS_PER_S;

static struct collection_counts collections_before;
static _Atomic uint64_t start_up_cpu_ns;

void totals_note_start_up(uint64_t cpu_ns)
{
    start_up_cpu_ns = cpu_ns;
}

struct word_counts totals_start_from_now(struct domain *domain)
{
    struct word_counts before = runtime_word_counts(this_runtime(), domain->state);
    /* A domain of 5.0 that ends leaves one count behind, which the next one starts by zeroing. */
    if (!before.minor && before.direct) {
        totals_of(domain)->has_ended = true;
        before.direct = 0;
    }
    totals_of(domain)->offset =
        (struct word_counts){-before.minor, -before.direct, -before.promoted};
    collections_before = runtime_collections(this_runtime(), domain->state);
    totals_of(domain)->own_minors_before = collections_before.minor;
    return before;
}

void totals_begin_promotion(struct domain *domain)
{
    struct totals *totals = totals_of(domain);
    totals->direct_before_promotion = runtime_word_counts(this_runtime(), domain->state).direct;
    totals->is_promoting = true;
}

struct word_counts totals_end_promotion(struct domain *domain)
{
    struct totals *totals = totals_of(domain);
    struct word_counts words = runtime_word_counts(this_runtime(), domain->state);
    totals->is_promoting = false;
    /* Direct words fall below their start only if that was taken during this collection. */
    int64_t since_start = (int64_t)(words.direct + totals->offset.direct);
    if (since_start < 0) {
        totals->offset.direct -= (uint64_t)since_start;
        totals->offset.promoted += (uint64_t)since_start;
    }
    return words;
}

static struct word_counts publish_words(struct domain *domain)
{
    struct word_counts words = runtime_word_counts(this_runtime(), domain->state);
    if (totals_of(domain)->is_promoting) {
        words.promoted += words.direct - totals_of(domain)->direct_before_promotion;
        words.direct = totals_of(domain)->direct_before_promotion;
    }
    const struct word_counts *offset = &totals_of(domain)->offset;
    struct domain_totals *published = &domain->shared->totals;
    published->minor_words = words.minor += offset->minor;
    published->direct_words = words.direct += offset->direct;
    published->promoted_words = words.promoted += offset->promoted;
    return words;
}

void totals_publish_levels(struct domain *domain, struct heap_size heap, uint64_t now_ns)
{
    struct process_view *view = &domain->shared->process;
    view->heap_words = totals_of(domain)->heap_words = heap.words;
    view->heap_peak_words = heap.peak_words;
    runtime_parameters(this_runtime(), domain->state, view->parameters);
    view->cpu_ns = host_process_cpu_ns();
    atomic_thread_fence(memory_order_release); /* a view with a time is whole */
    view->time_ns = now_ns;
}

static void publish_process(struct domain *domain, uint64_t now_ns, bool with_slow_figures)
{
    struct process_view *view = &domain->shared->process;
    struct collection_counts collections = runtime_collections(this_runtime(), domain->state);
    view->minor_collections = collections.minor - (this_runtime()->layout.state.minor_collections
                                                       ? totals_of(domain)->own_minors_before
                                                       : collections_before.minor);
    view->major_cycles = collections.major_cycles - collections_before.major_cycles;
    view->compactions = collections.compactions - collections_before.compactions;
    if (!with_slow_figures)
        return;
    totals_of(domain)->slow_figures_ns = now_ns;
    struct heap_size heap = {view->heap_words, view->heap_peak_words};
    if (!domain->is_in_pause)
        heap = runtime_heap_size(this_runtime(), domain->state);
    totals_publish_levels(domain, heap, now_ns);
    if (start_up_cpu_ns)
        domain->shared->totals.agent_cpu_ns += atomic_exchange(&start_up_cpu_ns, 0);
}

/* Each pause adds a record to the ring, so a recorder that is alive keeps reading. */
static void check_on_recorder(struct domain *domain, uint64_t now_ns)
{
    struct totals *totals = totals_of(domain);
    uint64_t read_bytes = domain->shared->ring.read_bytes;
    bool is_silent = read_bytes == totals->ring_read_bytes && totals->ring_read_ns;
    if (is_silent && now_ns - totals->ring_read_ns < recorder_silence_ns)
        return;
    totals->ring_read_bytes = read_bytes;
    totals->ring_read_ns = now_ns;
    if (domain->shared->is_dismissed)
        sandbox_assume_the_worst();
    if (is_silent && link_is_recorder_gone())
        session_give_up("it could not reach gcblame for a while");
}

void totals_publish(struct domain *domain, uint64_t now_ns)
{
    struct totals *totals = totals_of(domain);
    domain->shared->is_final = domain->shared->is_leaving = totals->has_ended = false;
    totals->is_promoting = false; /* the program may have replaced the hook that says so */
    publish_words(domain);
    bool is_due = now_ns - totals->slow_figures_ns >= slow_figures_period_ns;
    publish_process(domain, now_ns, is_due);
    if (is_due && domain->is_running && !this_runtime()->is_bytecode)
        domain->shared->stack_bytes = stack_size_bytes(this_runtime(), domain->state);
    if (is_due)
        check_on_recorder(domain, now_ns);
}

void totals_publish_last(struct domain *domain)
{
    struct resident resident = host_resident();
    domain->shared->process.last_resident_bytes = resident.bytes;
    domain->shared->process.peak_resident_bytes = resident.peak_bytes;
    if (!totals_of(domain)->has_ended && !domain->is_in_pause) {
        publish_words(domain);
        domain->shared->is_final = true;
    }
    publish_process(domain, host_now_ns(), true);
    domain->shared->is_leaving = true;
}

void totals_publish_parting(struct domain *domain)
{
    if (!totals_of(domain)->has_ended)
        publish_words(domain);
    publish_process(domain, 0, false);
    domain->shared->is_final = true;
}

struct word_counts totals_begin_domain(struct domain *domain)
{
    struct word_counts inherited = runtime_word_counts(this_runtime(), domain->state);
    const struct domain_totals *so_far = &domain->shared->totals;
    totals_of(domain)->offset = (struct word_counts){so_far->minor_words - inherited.minor,
                                                     so_far->direct_words - inherited.direct,
                                                     so_far->promoted_words - inherited.promoted};
    return inherited;
}

void totals_end_domain(struct domain *domain)
{
    totals_of(domain)->offset = publish_words(domain);
    totals_of(domain)->has_ended = true;
    totals_of(domain)->own_minors_before = 0;
    domain->shared->is_final = true;
}

void totals_reopen(struct domain *domain)
{
    domain->shared->is_final = totals_of(domain)->has_ended = false;
}

uint64_t totals_heap_words(struct domain *domain)
{
    return totals_of(domain)->heap_words;
}
