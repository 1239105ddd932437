#include "agent/gc/causes.h"

#include "agent/session/random.h"
#include "agent/stacks/stacks.h"
#include "runtime/ephemerons.h"
#include "runtime/minor_tables.h"

/* Scanning a root also copies the block that it points to, which allocation pays for. */
enum { COPY_NS_PER_WORD = 30, ENTRIES_PER_COPIED_WORD = 2, SMALLEST_BLOCK_WORDS = 2 };

/* Looking for the recursion takes about half as long as one scan of it. */
enum { DEEP_STACK_BYTES = 32 << 10, DEEP_SCANS_PER_CLUE = 16 };

struct causes {
    struct {
        bool is_open, is_minor;
        enum gc_cause cause;
        uint64_t since_ns, major_words;
    } part;
    struct in_pause {
        uint64_t minor_ns[CAUSE_COUNT], major_ns[CAUSE_COUNT], load[CAUSE_COUNT];
        uint64_t entries; /* of the remembered set, at the last minor collection */
        double room;      /* the share of the minor heap that was free, at the first */
    } pause;
    uint64_t deep_scans, unreported_deep_ns;
};

DOMAIN_LOCAL(struct causes, causes_of)

static uint64_t without_copying(const struct causes *causes, uint64_t ns, uint64_t words)
{
    if (causes->part.cause != CAUSE_REMEMBERED_SET)
        return ns - MIN(ns, words * COPY_NS_PER_WORD);
    uint64_t entries = causes->pause.entries;
    uint64_t idle = entries - MIN(entries, words / SMALLEST_BLOCK_WORDS);
    return idle ? ns * idle / (entries + words * ENTRIES_PER_COPIED_WORD) : 0;
}

enum gc_cause causes_switch(struct domain *domain, enum gc_cause cause, enum gc_phase phase)
{
    struct causes *causes = causes_of(domain);
    enum gc_cause before = causes->part.is_open ? causes->part.cause : NO_CAUSE;
    bool opens = cause != NO_CAUSE && (phase == PHASE_MINOR || phase == PHASE_MARK);
    if (before == NO_CAUSE && !opens)
        return before;
    uint64_t now_ns = host_now_ns(), ns = now_ns - causes->part.since_ns;
    uint64_t words = *runtime_recent_major_words(this_runtime(), domain->state);
    if (before != NO_CAUSE && causes->part.is_minor)
        causes->pause.minor_ns[before] +=
            without_copying(causes, ns, words - MIN(words, causes->part.major_words));
    else if (before != NO_CAUSE)
        causes->pause.major_ns[before] += ns;
    causes->part = (__typeof__(causes->part)){opens, phase == PHASE_MINOR, cause, now_ns, words};
    return before;
}

void causes_add_major(struct domain *domain, enum gc_cause cause, uint64_t wall_ns)
{
    causes_of(domain)->pause.major_ns[cause] += wall_ns;
}

static size_t depth_bytes(struct domain *domain)
{
    if (this_runtime()->is_bytecode)
        return 0;
    return stack_depth_bytes(this_runtime(), domain->state,
                             stack_of_caller(this_runtime(), domain->state));
}

void causes_begin_minor_collection(struct domain *domain)
{
    const struct runtime *runtime = this_runtime();
    struct in_pause *pause = &causes_of(domain)->pause;
    pause->entries =
        minor_table_bytes(minor_table_of(runtime, domain->state, MINOR_TABLE_REMEMBERED)) /
        sizeof(uintptr_t);
    pause->load[CAUSE_REMEMBERED_SET] += pause->entries;
    pause->load[CAUSE_STACKS] += domain->is_running ? depth_bytes(domain) : 0;
    if (runtime->layout.promotes_weak_keys)
        pause->load[CAUSE_EPHEMERONS] += ephemerons_young_words(runtime, domain->state);
    if (pause->room == 0)
        pause->room = runtime_minor_room(runtime, domain->state,
                                         STATE_FIELD(runtime, domain->state, young_ptr));
}

/* A frame from anywhere in a deep stack is most likely one of the recursion. */
static void look_for_recursion(struct domain *domain, uint64_t scan_ns)
{
    struct causes *causes = causes_of(domain);
    size_t bytes =
        scan_ns && domain->is_running && session_counts_lines() ? depth_bytes(domain) : 0;
    if (bytes < DEEP_STACK_BYTES)
        return;
    causes->unreported_deep_ns += scan_ns;
    uint64_t scans = ++causes->deep_scans;
    if (scans % DEEP_SCANS_PER_CLUE && scans & (scans - 1))
        return;
    stacks_walk_from_depth(domain, stacks_caller(domain), random_below(&domain->random, bytes));
    stacks_push_clue(domain, CLUE_RECURSION, causes->unreported_deep_ns);
    causes->unreported_deep_ns = 0;
}

static uint64_t measured_causes(void)
{
    const struct runtime_layout *layout = &this_runtime()->layout;
    if (this_runtime()->is_stripped)
        return 0;
    bool sees_ephemerons = !layout->has_gc_phase || layout->state.mark_stack;
    return (1U << CAUSE_COUNT) - 1 - (sees_ephemerons ? 0 : 1U << CAUSE_EPHEMERONS);
}

void causes_end_pause(struct domain *domain, struct pause_record *record, bool is_gc_stat)
{
    struct causes *causes = causes_of(domain);
    struct in_pause *pause = &causes->pause;
    struct domain_totals *totals = &domain->shared->totals;
    uint64_t cpu_ns = 0, scan_ns = 0;
    for (int phase = 0; phase < PHASE_COUNT; phase++)
        cpu_ns += record->phase_cpu_ns[phase];
    double cpu_share = MIN((double)cpu_ns / (double)(record->wall_ns + 1), 1);
    pause->load[CAUSE_EPHEMERONS] = MIN(pause->load[CAUSE_EPHEMERONS], record->promoted_words);
    pause->load[CAUSE_GC_STAT] = is_gc_stat;
    for (int cause = 0; cause < CAUSE_COUNT; cause++) {
        uint64_t minor_ns = MIN((uint64_t)((double)pause->minor_ns[cause] * cpu_share),
                                record->phase_cpu_ns[PHASE_MINOR]);
        uint64_t major_ns = MIN((uint64_t)((double)pause->major_ns[cause] * cpu_share),
                                record->phase_cpu_ns[PHASE_MARK]);
        if (is_gc_stat) {
            minor_ns = 0;
            major_ns = cause == CAUSE_GC_STAT ? cpu_ns : 0;
        }
        totals->causes[cause].minor_cpu_ns += minor_ns;
        totals->causes[cause].major_cpu_ns += major_ns;
        totals->causes[cause].load += pause->load[cause];
        if (2 * (minor_ns + major_ns) > cpu_ns)
            record->cause = (uint8_t)(cause + 1);
        if (cause == CAUSE_STACKS)
            scan_ns = minor_ns + major_ns;
    }
    totals->measured_causes = measured_causes();
    record->early_promoted_words = (uint64_t)((double)record->promoted_words * pause->room);
    look_for_recursion(domain, scan_ns);
    *pause = (struct in_pause){0};
    causes->part.is_open = false;
}
