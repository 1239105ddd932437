/* Costs by slice, from which the page works out those of any range: see web/src/estimate.ts. */
#include "output/html/costs.h"

#include "analysis/blame.h"
#include "analysis/names.h"
#include "base/containers.h"
#include "base/macros.h"
#include "output/html/timeline.h"
#include "output/html/tree.h"
#include "output/json/values.h"

#include <math.h>

/* The sampled words that the page scales, in a range, to what was counted there. */
enum { PART_MINOR, PART_DIRECT, PART_PROMOTED, PART_COUNT };

/* All the stacks that the page cannot tell apart. */
struct entry {
    uint32_t node;
    uint32_t line;   /* place */
    uint32_t caller; /* place */
    uint32_t via;    /* string */
    uint32_t exact;  /* whose words "sites" has: 0 for neither, 1 the line's, 2 the caller's too */
};

/* An entry in one process and slice. */
struct cell {
    uint64_t key; /* the process, then the entry in the low half */
    double samples;
    double cpu;
    double forced_ns;
    double gc_ns;
    double gc_variance;
    double parts[PART_COUNT];
    double amounts[DRIVER_COUNT];
};

/* In a slice. All but the cells are of every stack, in focus or not. */
struct sums {
    struct cell *cells; /* hash map */
    struct {
        uint64_t key; /* process */
        struct driver_sums value;
    } * by_process;
    double sampled[PART_COUNT];
    double counted[PART_COUNT];
    double cpu;
    double traced_share; /* of the whole recording: only so much of the GC time is blamed */
};

struct collector {
    struct html_report *report;
    struct html_tree tree;
    json_t *entry_table;
    struct {
        struct entry key;
        uint32_t value;
    } * entries;
    uint32_t *entry_of_stack; /* plus 1 */
    struct sums *sums;        /* per slice */
};

/* A site is the innermost frame and those that it is inlined into. */
static uint32_t exactness(const struct html_report *report, uint64_t stack)
{
    const struct analysis *analysis = report->analysis;
    const struct profile *profile = analysis->profile;
    bool has_focus = !analysis->is_stack_in_focus;
    bool has_caller = false;
    for (bool is_site = true; stack && is_site; stack = profile->stacks[stack].caller) {
        const struct frame *frame = profile_top_frame(profile, stack);
        has_focus = has_focus ||
                    name_is_within(profile->strings[frame->function], analysis->selection.focus);
        has_caller |= !report->callers.is_library[profile->stacks[stack].frame];
        is_site = frame->is_inlined;
    }
    return has_focus ? 1 + has_caller : 0;
}

static uint32_t find_entry(struct collector *collector, uint64_t stack)
{
    if (collector->entry_of_stack[stack])
        return collector->entry_of_stack[stack] - 1;
    struct html_report *report = collector->report;
    const struct profile *profile = report->analysis->profile;
    struct caller caller = callers_find(&report->callers, stack);
    struct entry entry = {0};
    entry.node = html_tree_node(&collector->tree, stack);
    entry.line = html_place_of_stack(report, stack);
    entry.caller = html_place_of_stack(report, caller.stack);
    entry.via = html_string(&report->page,
                            profile->strings[profile_top_frame(profile, caller.via)->function]);
    entry.exact = exactness(report, stack);
    uint32_t position = hmget(collector->entries, entry);
    if (!position) {
        position = 1 + html_add_row(collector->entry_table, entry.node, entry.line, entry.caller,
                                    entry.via, entry.exact);
        hmput(collector->entries, entry, position);
    }
    collector->entry_of_stack[stack] = position;
    return position - 1;
}

static struct cell *find_cell(struct collector *collector, const struct interval *interval,
                              uint64_t stack)
{
    struct sums *sums = &collector->sums[html_slice_of(collector->report, interval)];
    uint64_t key = interval->usage.process << 32 | find_entry(collector, stack);
    if (hmgeti(sums->cells, key) < 0)
        hmputs(sums->cells, (struct cell){.key = key});
    return hmgetp(sums->cells, key);
}

static void hear(void *context, const struct interval *interval, uint64_t stack,
                 const struct cost *cost)
{
    const double *value = cost->value;
    if (value[METRIC_SAMPLES] + value[METRIC_CPU] + value[METRIC_GC_NS] == 0 &&
        cost_value(cost, METRIC_WORDS) == 0)
        return;
    struct cell *cell = find_cell(context, interval, stack);
    cell->samples += value[METRIC_SAMPLES];
    cell->cpu += value[METRIC_CPU];
    *(value[METRIC_SAMPLES] > 0 ? &cell->gc_ns : &cell->forced_ns) += value[METRIC_GC_NS];
    cell->gc_variance += cost->variance[METRIC_GC_NS];
    cell->parts[PART_MINOR] += value[METRIC_MINOR_WORDS];
    cell->parts[PART_DIRECT] += value[METRIC_DIRECT_WORDS];
    cell->parts[PART_PROMOTED] += value[METRIC_PROMOTED_WORDS];
}

static void book_interval(struct collector *collector, const struct interval *interval,
                          const struct prices *prices, const struct strata *strata)
{
    struct sums *sums = &collector->sums[html_slice_of(collector->report, interval)];
    uint64_t process = interval->usage.process;
    sums->traced_share = strata_traced_share(strata);
    struct driver_sums drivers = hmget(sums->by_process, process);
    blame_book(&drivers, prices, interval, strata);
    hmput(sums->by_process, process, drivers);

    struct totals totals = {0};
    totals_add_interval(&totals, interval);
    sums->counted[PART_MINOR] += (double)totals.traced_minor_words;
    sums->counted[PART_DIRECT] += (double)totals.traced_direct_words;
    sums->counted[PART_PROMOTED] += (double)totals.promoted_words * strata_traced_share(strata);
    arreach (samples, interval->cpu_samples)
        sums->cpu += (double)samples->weight;

    arreach (sample, interval->samples) {
        struct sample_estimate estimate = strata_estimate(strata, sample);
        sums->sampled[PART_MINOR] += sample->kind == SAMPLE_MINOR ? estimate.amount : 0;
        sums->sampled[PART_DIRECT] += sample->kind == SAMPLE_DIRECT ? estimate.amount : 0;
        sums->sampled[PART_PROMOTED] += estimate.promoted_words;
        if (!analysis_is_in_focus(collector->report->analysis, sample->stack))
            continue;
        double amounts[DRIVER_COUNT] = {0};
        blame_amounts(amounts, prices, sample, estimate);
        struct cell *cell = find_cell(collector, interval, sample->stack);
        for (int driver = 0; driver < DRIVER_COUNT; driver++)
            cell->amounts[driver] += amounts[driver];
    }
}

static void book_intervals(struct collector *collector)
{
    const struct analysis *analysis = collector->report->analysis;
    const struct interval **intervals = analysis->intervals;
    struct strata *strata =
        strata_compute(analysis->profile, intervals, analysis->summary.can_reconcile);
    struct prices *prices = blame_prices(analysis->profile, intervals, strata);
    for (size_t i = 0; i < arrlenu(intervals); i++)
        if (analysis->profile->processes[intervals[i]->usage.process].status == PROCESS_LINES)
            book_interval(collector, intervals[i], &prices[i], strata);
    free(prices);
    strata_free(strata);
}

static int by_rising_key(const void *left, const void *right)
{
    uint64_t a = ((const struct cell *)left)->key;
    uint64_t b = ((const struct cell *)right)->key;
    return (a > b) - (a < b);
}

static json_t *driver_of(const struct sums *sums, enum driver driver)
{
    static const char *const bases[DRIVER_COUNT] = {[DRIVER_MINOR_WORDS] = "minor",
                                                    [DRIVER_PROMOTED_WORDS] = "major",
                                                    [DRIVER_MAJOR_WORDS] = "major",
                                                    [DRIVER_MAJOR_BLOCKS] = "major"};
    struct driver_sum needs = blame_window_needs(driver);
    json_t *data =
        json_pack("{ss? so so}", "basis", bases[driver], "min_samples", json_whole(needs.samples),
                  "min_cycle_ends", json_whole(needs.cycle_ends));
    json_t *table = html_table(data, "sums", "process cost_ns amount samples cycle_ends");
    for (ptrdiff_t i = 0; i < hmlen(sums->by_process); i++) {
        const struct driver_sum *sum = &sums->by_process[i].value.of[driver];
        html_add_row(table, (double)sums->by_process[i].key, sum->cost_ns * sums->traced_share,
                     sum->amount, sum->samples, sum->cycle_ends);
    }
    table = html_table(data, "cells", "amount");
    for (ptrdiff_t i = 0; i < hmlen(sums->cells); i++)
        html_add_row(table, sums->cells[i].amounts[driver]);
    return data;
}

/* Frees the cells and the sums of drivers. */
static void add_cells(json_t *slice, struct sums *sums)
{
    if (sums->cells)
        qsort(sums->cells, hmlenu(sums->cells), sizeof *sums->cells, by_rising_key);
    json_t *cells =
        html_table(slice, "cells", "step process samples cpu forced_ns gc_ns gc_error_ns");
    double previous = 0;
    for (ptrdiff_t i = 0; i < hmlen(sums->cells); i++) {
        const struct cell *cell = &sums->cells[i];
        double entry = (uint32_t)cell->key;
        html_add_row(cells, entry - previous, (uint32_t)(cell->key >> 32), cell->samples, cell->cpu,
                     cell->forced_ns, cell->gc_ns, sqrt(cell->gc_variance));
        previous = entry;
    }
    json_t *drivers = json_array();
    for (int driver = 0; driver < DRIVER_COUNT; driver++)
        json_array_append_new(drivers, driver_of(sums, driver));
    json_object_set_new(slice, "drivers", drivers);
    json_t *parts = json_array();
    for (int part = 0; part < PART_COUNT; part++) {
        json_t *data = json_pack("{so so}", "sampled", json_whole(sums->sampled[part]), "counted",
                                 json_whole(sums->counted[part]));
        json_t *table = html_table(data, "cells", "value");
        for (ptrdiff_t i = 0; i < hmlen(sums->cells); i++)
            html_add_row(table, sums->cells[i].parts[part]);
        json_array_append_new(parts, data);
    }
    json_object_set_new(slice, "parts", parts);
    json_object_set_new(slice, "sampled_cpu", json_whole(sums->cpu));
    hmfree(sums->cells);
    hmfree(sums->by_process);
}

/* Of each process, the slice's last. */
static void add_censuses(struct collector *collector, const struct html_slice *slice)
{
    json_t *censuses = json_object();
    for (size_t first = 0, count; first < arrlenu(slice->intervals); first += count) {
        count = intervals_of_process(slice->intervals, first);
        const struct interval *last = NULL;
        for (size_t i = first; i < first + count; i++)
            last = slice->intervals[i]->usage.census_ns ? slice->intervals[i] : last;
        if (!last)
            continue;
        char *process = memory_format("%lu", last->usage.process);
        json_t *table = html_table(censuses, process, "entry words");
        free(process);
        arreach (live, last->live)
            if (analysis_is_in_focus(collector->report->analysis, live->stack))
                html_add_row(table, find_entry(collector, live->stack), (double)live->words);
    }
    json_object_set_new(slice->data, "censuses", censuses);
}

void html_add_costs(struct html_report *report)
{
    const struct analysis *analysis = report->analysis;
    size_t stack_count = arrlenu(analysis->profile->stacks);
    struct collector collector = {
        .report = report,
        .entry_table = html_table(report->page.data, "entries", "node line caller via exact"),
        .entry_of_stack = memory_zeroed(stack_count, sizeof(uint32_t)),
        .sums = memory_zeroed(arrlenu(report->slices), sizeof(struct sums)),
    };
    html_tree_init(&collector.tree, &report->page, analysis, report->callers.is_library);

    /* Which stacks are rare was not known the first time. */
    struct analysis again;
    struct error err;
    if (analysis_run_observed(&again, analysis->profile, &analysis->selection,
                              &(struct cost_observer){hear, &collector}, &err))
        analysis_free(&again);
    book_intervals(&collector);

    for (size_t i = 0; i < arrlenu(report->slices); i++) {
        add_cells(report->slices[i].data, &collector.sums[i]);
        add_censuses(&collector, &report->slices[i]);
    }
    hmfree(collector.entries);
    free(collector.entry_of_stack);
    free(collector.sums);
    html_tree_free(&collector.tree);
}
