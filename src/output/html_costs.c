/* Costs by slice, from which the page works out those of any range: see web/src/estimate.ts. */
#include "output/html_report.h"

#include "analysis/blame.h"
#include "analysis/names.h"
#include "base/containers.h"
#include "base/macros.h"
#include "output/json_values.h"

#include <math.h>

/* The sampled figures that the page scales, in a range, to what was counted there. GC time is split
 * by driver, since a range has prices of its own. */
enum { PART_MINOR, PART_DIRECT, PART_PROMOTED, PART_DRIVERS };
enum { PART_COUNT = PART_DRIVERS + DRIVER_COUNT };

/* All the stacks that the page cannot tell apart. */
struct entry {
    uint32_t node;
    uint32_t line;   /* place */
    uint32_t caller; /* place */
    uint32_t via;    /* string */
    uint32_t exact;  /* whose words "sites" has: 0 for neither, 1 the line's, 2 the caller's too */
};

/* An entry in a slice. */
struct cell {
    uint32_t key;
    double samples;
    double cpu;
    double forced_ns;
    double gc_variance;
    double parts[PART_COUNT];
};

/* In a slice, of all stacks, in focus or not. */
struct sums {
    struct cell *cells; /* hash map */
    double sampled[PART_COUNT];
    double counted[PART_COUNT];
    double cpu;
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

static bool is_in_focus(const struct analysis *analysis, uint64_t stack)
{
    return !analysis->is_stack_in_focus || analysis->is_stack_in_focus[stack];
}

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

static struct cell *find_cell(struct collector *collector, struct sums *sums, uint64_t stack)
{
    uint32_t entry = find_entry(collector, stack);
    if (hmgeti(sums->cells, entry) < 0)
        hmputs(sums->cells, (struct cell){.key = entry});
    return hmgetp(sums->cells, entry);
}

static void hear(void *context, const struct interval *interval, uint64_t stack,
                 const struct cost *cost)
{
    const double *value = cost->value;
    if (value[METRIC_SAMPLES] + value[METRIC_CPU] + value[METRIC_GC_NS] == 0 &&
        cost_value(cost, METRIC_WORDS) == 0)
        return;
    struct collector *collector = context;
    struct sums *sums = &collector->sums[html_slice_of(collector->report, interval)];
    struct cell *cell = find_cell(collector, sums, stack);
    cell->samples += value[METRIC_SAMPLES];
    cell->cpu += value[METRIC_CPU];
    cell->forced_ns += value[METRIC_SAMPLES] > 0 ? 0 : value[METRIC_GC_NS];
    cell->gc_variance += cost->variance[METRIC_GC_NS];
    cell->parts[PART_MINOR] += value[METRIC_MINOR_WORDS];
    cell->parts[PART_DIRECT] += value[METRIC_DIRECT_WORDS];
    cell->parts[PART_PROMOTED] += value[METRIC_PROMOTED_WORDS];
}

static void split_sample(struct collector *collector, struct sums *sums,
                         const struct sample *sample, const struct prices *prices,
                         struct sample_estimate estimate)
{
    struct cell *cell = is_in_focus(collector->report->analysis, sample->stack)
                            ? find_cell(collector, sums, sample->stack)
                            : &(struct cell){0};
    sums->sampled[PART_MINOR] += sample->kind == SAMPLE_MINOR ? estimate.amount : 0;
    sums->sampled[PART_DIRECT] += sample->kind == SAMPLE_DIRECT ? estimate.amount : 0;
    sums->sampled[PART_PROMOTED] += estimate.promoted_words;
    for (int driver = 0; driver < DRIVER_COUNT; driver++) {
        struct prices only = *prices;
        for (int other = 0; other < DRIVER_COUNT; other++)
            only.ns_per_unit[other] *= other == driver;
        double ns = blame_sample_ns(&only, sample, estimate);
        sums->sampled[PART_DRIVERS + driver] += ns;
        cell->parts[PART_DRIVERS + driver] += ns;
    }
}

static void count_interval(struct sums *sums, const struct interval *interval,
                           const struct prices *prices)
{
    struct totals totals = {0};
    totals_add_interval(&totals, interval);
    sums->counted[PART_MINOR] += (double)totals.traced_minor_words;
    sums->counted[PART_DIRECT] += (double)totals.traced_direct_words;
    sums->counted[PART_PROMOTED] += (double)totals.promoted_words;
    blame_add_costs(sums->counted + PART_DRIVERS, prices, interval);
    arreach (samples, interval->cpu_samples)
        sums->cpu += (double)samples->weight;
}

static void split_by_driver(struct collector *collector)
{
    const struct analysis *analysis = collector->report->analysis;
    const struct interval **intervals = analysis->intervals;
    struct strata *strata =
        strata_compute(analysis->profile, intervals, analysis->summary.is_whole);
    struct prices *prices = blame_prices(analysis->profile, intervals, strata);
    for (size_t i = 0; i < arrlenu(intervals); i++) {
        struct sums *sums = &collector->sums[html_slice_of(collector->report, intervals[i])];
        if (analysis->profile->processes[intervals[i]->usage.process].status == PROCESS_LINES)
            count_interval(sums, intervals[i], &prices[i]);
        arreach (sample, intervals[i]->samples)
            split_sample(collector, sums, sample, &prices[i], strata_estimate(strata, sample));
    }
    free(prices);
    strata_free(strata);
}

static int by_rising_key(const void *left, const void *right)
{
    uint32_t a = ((const struct cell *)left)->key;
    uint32_t b = ((const struct cell *)right)->key;
    return (a > b) - (a < b);
}

/* Frees the cells. */
static void add_cells(json_t *slice, struct sums *sums)
{
    if (sums->cells)
        qsort(sums->cells, hmlenu(sums->cells), sizeof *sums->cells, by_rising_key);
    json_t *cells = html_table(slice, "cells", "step samples cpu forced_ns gc_error_ns");
    for (ptrdiff_t i = 0; i < hmlen(sums->cells); i++) {
        const struct cell *cell = &sums->cells[i];
        html_add_row(cells, cell->key - (i ? cell[-1].key : 0), cell->samples, cell->cpu,
                     cell->forced_ns, sqrt(cell->gc_variance));
    }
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
            if (is_in_focus(collector->report->analysis, live->stack))
                html_add_row(table, find_entry(collector, live->stack), (double)live->words);
    }
    json_object_set_new(slice->data, "censuses", censuses);
}

/* Sites that share a line and a caller. */
struct site_group {
    struct {
        uint32_t line;
        uint32_t caller; /* 0 if the site is all library */
    } key;
    uint64_t minor_words; /* in the slice at hand */
    uint64_t direct_words;
};

struct site_groups {
    struct site_group *groups; /* hash map, in the order of the table */
    uint32_t *group_of_site;   /* plus 1 */
    json_t *table;
};

static struct site_group *find_group(struct html_report *report, struct site_groups *sites,
                                     uint64_t site)
{
    if (!sites->group_of_site[site]) {
        uint64_t caller = callers_find(&report->callers, site).stack;
        struct site_group group = {.key.line = html_place_of_stack(report, site)};
        if (!report->callers.is_library[report->analysis->profile->stacks[caller].frame])
            group.key.caller = html_place_of_stack(report, caller);
        if (hmgeti(sites->groups, group.key) < 0) {
            hmputs(sites->groups, group);
            html_add_row(sites->table, group.key.line, group.key.caller);
        }
        sites->group_of_site[site] = 1 + (uint32_t)hmgeti(sites->groups, group.key);
    }
    return &sites->groups[sites->group_of_site[site] - 1];
}

static void add_site_words(struct html_report *report, struct site_groups *sites,
                           const struct html_slice *slice)
{
    arreach (interval, slice->intervals) {
        arreach (words, (*interval)->sites) {
            if (!is_in_focus(report->analysis, words->site))
                continue;
            struct site_group *group = find_group(report, sites, words->site);
            group->minor_words += words->minor_words;
            group->direct_words += words->direct_words;
        }
    }
    json_t *table = html_table(slice->data, "site_words", "step minor direct");
    for (ptrdiff_t previous = 0, i = 0; i < hmlen(sites->groups); i++) {
        struct site_group *group = &sites->groups[i];
        if (!group->minor_words && !group->direct_words)
            continue;
        html_add_row(table, (double)(i - previous), (double)group->minor_words,
                     (double)group->direct_words);
        group->minor_words = group->direct_words = 0;
        previous = i;
    }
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
    html_tree_init(&collector.tree, &report->page, analysis);

    /* Which stacks are rare was not known the first time. */
    struct analysis again;
    struct error err;
    if (analysis_run_observed(&again, analysis->profile, &analysis->selection,
                              &(struct cost_observer){hear, &collector}, &err))
        analysis_free(&again);
    split_by_driver(&collector);

    struct site_groups sites = {
        .group_of_site = memory_zeroed(stack_count, sizeof(uint32_t)),
        .table = html_table(report->page.data, "sites", "line caller"),
    };
    for (size_t i = 0; i < arrlenu(report->slices); i++) {
        add_cells(report->slices[i].data, &collector.sums[i]);
        add_censuses(&collector, &report->slices[i]);
        add_site_words(report, &sites, &report->slices[i]);
    }
    hmfree(sites.groups);
    free(sites.group_of_site);
    hmfree(collector.entries);
    free(collector.entry_of_stack);
    free(collector.sums);
    html_tree_free(&collector.tree);
}
