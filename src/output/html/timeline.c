/* Cuts the recording into slices, and gives each the totals that a range of them adds up. */
#include "output/html/timeline.h"

#include "analysis/pauses.h"
#include "base/containers.h"
#include "base/macros.h"
#include "output/json/values.h"

#include <math.h>

enum { MAX_SLICES = 120, MAX_PAUSES = 3600 };

static int by_rising_start(const void *left, const void *right)
{
    const struct usage *a = left;
    const struct usage *b = right;
    return (a->start_ns > b->start_ns) - (a->start_ns < b->start_ns);
}

static void begin_slice(struct html_report *report, uint64_t from_ns)
{
    if (report->slices)
        arrlast(report->slices).to_ns = from_ns;
    arrput(report->slices, ((struct html_slice){.from_ns = from_ns, .data = json_object()}));
}

/* Cuts where the intervals of all processes end together or, if they never do, where a slice has
 * several of each. Edges are whole milliseconds, so that they can be typed as --from and --to. */
static void cut_slices(struct html_report *report)
{
    const struct summary *summary = &report->analysis->summary;
    struct usage *usages = NULL;
    arreach (interval, report->analysis->intervals)
        arrput(usages, (*interval)->usage);
    arrsort(usages, by_rising_start);

    uint64_t min_ns = MAX((summary->to_ns - summary->from_ns) / MAX_SLICES, NS_PER_MS);
    uint64_t reach_ns = 0;
    uint64_t longest_ns = 0;
    begin_slice(report, summary->from_ns - summary->from_ns % NS_PER_MS);
    arreach (usage, usages) {
        uint64_t edge_ns = usage->start_ns - usage->start_ns % NS_PER_MS;
        uint64_t from_ns = arrlast(report->slices).from_ns;
        uint64_t length_ns = usage->end_ns - usage->start_ns;
        /* The moment in which a program exits is too short to give a rate. */
        bool is_sliver = summary->to_ns - usage->start_ns < longest_ns / 4;
        if (edge_ns > from_ns && edge_ns - from_ns >= min_ns && !is_sliver &&
            (edge_ns >= reach_ns || (edge_ns - from_ns) / 3 >= longest_ns)) {
            begin_slice(report, edge_ns);
            longest_ns = 0;
        }
        reach_ns = MAX(reach_ns, usage->end_ns - length_ns / 4);
        longest_ns = MAX(longest_ns, length_ns);
    }
    arrlast(report->slices).to_ns = roundup(summary->to_ns + 1, NS_PER_MS);
    arrfree(usages);
}

size_t html_slice_of(const struct html_report *report, const struct interval *interval)
{
    const struct usage *usage = &interval->usage;
    uint64_t middle_ns = usage->start_ns + (usage->end_ns - usage->start_ns) / 2;
    size_t low = 0;
    for (size_t high = arrlenu(report->slices); high - low > 1;) {
        size_t middle = (low + high) / 2;
        if (report->slices[middle].from_ns <= middle_ns)
            low = middle;
        else
            high = middle;
    }
    return low;
}

static void add_totals(struct html_slice *slice, const struct summary *summary)
{
    const struct totals *totals = &summary->totals;
    uint64_t heap_words = 0;
    arreach (interval, slice->intervals)
        heap_words = MAX(heap_words, (*interval)->usage.heap_words);
    const struct {
        const char *key;
        uint64_t value;
    } all[] = {
        {"from_ns", slice->from_ns},
        {"to_ns", slice->to_ns},
        {"cpu_ns", totals->cpu_ns},
        {"finaliser_ns", totals->finaliser_cpu_ns},
        {"process_wall_ns", totals->process_wall_ns},
        {"stopped_ns", totals->stopped_ns},
        {"minor_collections", totals->minor_collections},
        {"major_cycles", totals->major_cycles},
        {"compactions", totals->compactions},
        {"minor_words", totals->minor_words},
        {"direct_words", totals->direct_words},
        {"promoted_words", totals->promoted_words},
        {"heap_words", heap_words},
        {"heap_peak_words", totals->heap_peak_words},
        {"samples", totals->samples},
        {"cpu_samples", totals->cpu_samples},
        {"longest_pause_ns", summary->pauses ? (uint64_t)summary->pause_max_ns : 0},
    };
    for (size_t i = 0; i < COUNT_OF(all); i++)
        json_object_set_new(slice->data, all[i].key, json_whole((double)all[i].value));
    json_object_set_new(slice->data, "phases_ns", json_phases(totals->phase_cpu_ns, json_whole));

    json_t *domains = html_table(slice->data, "domains", "words promoted gc_ns sync_ns stopped_ns");
    arreach (domain, summary->domains)
        html_add_row(domains, (double)domain->minor_words + (double)domain->direct_words,
                     (double)domain->promoted_words, (double)phases_total(domain->phase_cpu_ns),
                     (double)domain->phase_cpu_ns[PHASE_SYNC], (double)domain->stopped_ns);
    json_t *buckets = html_table(slice->data, "pause_buckets", "floor_ns pauses");
    arreach (bucket, summary->pause_buckets)
        html_add_row(buckets, (double)bucket->floor_ns, (double)bucket->pauses);
}

static enum gc_phase main_phase(const struct pause *pause)
{
    enum gc_phase longest = PHASE_MINOR;
    for (int phase = 0; phase < PHASE_COUNT; phase++)
        if (pause->phase_cpu_ns[phase] > pause->phase_cpu_ns[longest])
            longest = phase;
    return longest;
}

static void add_pauses(struct html_report *report, struct html_slice *slice)
{
    struct analysis part = {.intervals = slice->intervals,
                            .is_stack_in_focus = report->analysis->is_stack_in_focus};
    struct long_pause *longest = pauses_longest(&part, MAX_PAUSES / arrlenu(report->slices));
    json_t *table = html_table(slice->data, "pauses", "start_us wall_ns domain phase reason place");
    arreach (entry, longest) {
        const struct pause *pause = entry->pause;
        uint64_t stack = pause->stack ? callers_find(&report->callers, pause->stack).stack : 0;
        html_add_row(table, (double)pause->start_ns / 1000, (double)pause->wall_ns,
                     (double)pause->domain, main_phase(pause),
                     html_string(&report->page, gc_reason_name(pause->reason)),
                     stack ? html_place_of_stack(report, stack) : 0);
    }
    arrfree(longest);
}

void html_add_timeline(struct html_report *report)
{
    const struct analysis *analysis = report->analysis;
    cut_slices(report);
    arreach (interval, analysis->intervals) {
        struct html_slice *slice = &report->slices[html_slice_of(report, *interval)];
        arrput(slice->intervals, *interval);
    }

    json_t *all = json_array();
    arreach (slice, report->slices) {
        struct selection selection = analysis->selection;
        selection.from_ns = MAX(slice->from_ns, selection.from_ns);
        selection.to_ns = selection.to_ns ? MIN(slice->to_ns, selection.to_ns) : slice->to_ns;
        struct summary summary;
        summary_compute(&summary, analysis->profile, &selection);
        add_totals(slice, &summary);
        summary_free(&summary);
        add_pauses(report, slice);
        json_array_append_new(all, slice->data);
    }
    json_object_set_new(report->page.data, "slices", all);
}
