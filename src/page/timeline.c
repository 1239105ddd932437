#include "page/timeline.h"

#include "analysis/memory.h"
#include "analysis/pauses.h"
#include "base/containers.h"
#include "base/macros.h"
#include "page/reply.h"
#include "page/slices.h"

#include <math.h>

enum { MAX_PAUSES = 3600, MAX_LANES = 32 };

void page_reply_phases(const struct totals *totals)
{
    reply_object("phases");
    for (int phase = 0; phase < PHASE_COUNT; phase++)
        reply_number(gc_phase_name(phase), totals_phase_share_of_cpu(totals, phase));
    reply_end();
}

void page_reply_pause(const struct pause *pause)
{
    reply_count("startNs", pause->start_ns);
    reply_count("wallNs", pause->wall_ns);
    reply_text("phase", gc_phase_name(pause_main_phase(pause)));
}

/* What falls in one slice. */
struct flow {
    double words, promoted_words;
    bool is_measured;
};

static void pour(struct flow *flows, const struct slice *slices, uint64_t from_ns, uint64_t to_ns,
                 const struct totals *totals)
{
    to_ns = MAX(to_ns, from_ns + 1);
    for (size_t i = slices_find(slices, from_ns); i < arrlenu(slices) && slices[i].from_ns < to_ns;
         i++) {
        double share = (double)(MIN(to_ns, slices[i].to_ns) - MAX(from_ns, slices[i].from_ns)) /
                       (double)(to_ns - from_ns);
        flows[i].words += share * totals_words(totals);
        flows[i].promoted_words += share * (double)totals->promoted_words;
        flows[i].is_measured = true;
    }
}

/* Words are spread over the time since they were last read: for a process without lines, that is
 * since its last collection. */
static struct flow *find_flows(const struct analysis *analysis, const struct slice *slices)
{
    struct flow *flows = memory_zeroed(arrlenu(slices), sizeof *flows);
    const struct interval **intervals = analysis->intervals;
    for (size_t first = 0, count; first < arrlenu(intervals); first += count) {
        count = intervals_of_process(intervals, first);
        const struct process *process =
            &analysis->profile->processes[intervals[first]->usage.process];
        uint64_t read_ns = intervals[first]->usage.start_ns;
        struct totals totals = {0};
        for (size_t i = first; i < first + count; i++) {
            totals_add_interval(&totals, intervals[i]);
            if (process->status != PROCESS_LINES && !totals.minor_collections &&
                !totals.minor_words)
                continue;
            pour(flows, slices, read_ns, intervals[i]->usage.end_ns, &totals);
            read_ns = intervals[i]->usage.end_ns;
            totals = (struct totals){0};
        }
    }
    return flows;
}

/* For each domain, the share of the time that it stood still, in the process where that is most. */
static void reply_lanes(const struct slice *slice)
{
    double most[MAX_LANES];
    size_t lanes = 0;
    for (size_t lane = 0; lane < MAX_LANES; lane++)
        most[lane] = NAN;
    for (size_t first = 0, count; first < arrlenu(slice->intervals); first += count) {
        count = intervals_of_process(slice->intervals, first);
        double stopped_ns[MAX_LANES] = {0}, wall_ns[MAX_LANES] = {0};
        for (size_t i = first; i < first + count; i++) {
            const struct usage *usage = &slice->intervals[i]->usage;
            arreach (domain, slice->intervals[i]->domains) {
                if (domain->domain >= MAX_LANES)
                    continue;
                stopped_ns[domain->domain] += (double)domain->stopped_ns;
                wall_ns[domain->domain] += (double)(usage->end_ns - usage->start_ns);
                lanes = MAX(lanes, (size_t)domain->domain + 1);
            }
        }
        for (size_t lane = 0; lane < lanes; lane++)
            most[lane] = fmax(most[lane], share_of(stopped_ns[lane], wall_ns[lane]));
    }
    reply_numbers("stopped", most, lanes);
}

static void reply_pauses(const struct analysis *analysis, const struct slice *slice, size_t count)
{
    struct analysis part = {.intervals = slice->intervals,
                            .is_stack_in_focus = analysis->is_stack_in_focus};
    struct long_pause *longest = pauses_longest(&part, count);
    reply_list("pauses");
    arreach (entry, longest) {
        reply_object(NULL);
        page_reply_pause(entry->pause);
        reply_end();
    }
    reply_end();
    arrfree(longest);
}

static void reply_slice(const struct slice *slice, const struct flow *flow)
{
    struct totals totals = {0};
    double heap_words = NAN;
    arreach (interval, slice->intervals) {
        totals_add_interval(&totals, *interval);
        if ((*interval)->usage.heap_words)
            heap_words = fmax(heap_words, (double)(*interval)->usage.heap_words);
    }
    double per_s = WORD_BYTES * (double)NS_PER_S / (double)(slice->to_ns - slice->from_ns);
    per_s = flow->is_measured && slice->intervals ? per_s : NAN;
    reply_count("fromNs", slice->from_ns);
    reply_count("toNs", slice->to_ns);
    reply_flag("isBlank", !slice->intervals);
    page_reply_phases(&totals);
    reply_number("allocatedPerS", flow->words * per_s);
    reply_number("promotedPerS", flow->promoted_words * per_s);
    reply_number("heapBytes", heap_words * WORD_BYTES);
    reply_lanes(slice);
}

/* For each slice, the reading at which a process had most resident. */
static struct memory_account *find_fullest(const struct analysis *analysis,
                                           const struct slice *slices)
{
    struct memory_account *fullest = memory_zeroed(arrlenu(slices), sizeof *fullest);
    for (size_t i = 0; i < arrlenu(slices); i++)
        fullest[i] = memory_unknown();
    struct memory_account *accounts = memory_accounts(analysis->profile, analysis->intervals);
    for (size_t i = 0; i < arrlenu(accounts); i++) {
        struct memory_account *most =
            &fullest[slices_find_interval(slices, analysis->intervals[i])];
        if (accounts[i].resident_bytes >= fmax(most->resident_bytes, 0))
            *most = accounts[i];
    }
    arrfree(accounts);
    return fullest;
}

static void reply_memory(const struct memory_account *account)
{
    reply_object("memory");
    reply_number("resident", account->resident_bytes);
    reply_number("heap", account->major_heap_bytes);
    reply_number("live", account->live_bytes);
    reply_number("offHeap", account->off_heap_live_bytes);
    reply_number("stacks", account->stack_bytes);
    reply_number("minorHeap", account->minor_heap_bytes);
    reply_number("other", account->other_bytes);
    reply_end();
}

void page_reply_timeline(const struct analysis *analysis)
{
    struct slice *slices = slices_cut(analysis);
    struct flow *flows = find_flows(analysis, slices);
    struct memory_account *fullest = find_fullest(analysis, slices);
    reply_list("slices");
    arreach (slice, slices) {
        reply_object(NULL);
        reply_slice(slice, &flows[slice - slices]);
        reply_memory(&fullest[slice - slices]);
        reply_pauses(analysis, slice, MAX_PAUSES / arrlenu(slices));
        reply_end();
    }
    reply_end();
    free(fullest);
    free(flows);
    slices_free(slices);
}
