#include "analysis/stack_table.h"

#include "base/containers.h"

#include <math.h>

/* The stacks of one site, for one metric. */
struct site_sum {
    double on_stacks;
    double target;
    double scaled; /* so far; rounding the running sum loses nothing */
    int64_t rounded;
};

/* Sites as a trie, from the innermost frame outwards. Node 0 is its root. */
struct site_index {
    struct {
        struct stack key; /* `caller` is the node before */
        size_t value;
    } * steps;
    size_t *site_of_node; /* the position in analysis->sites, plus 1; 0 if no site ends here */
};

static void index_site(struct site_index *index, const struct stack *stacks, uint64_t site,
                       size_t position)
{
    size_t node = 0;
    for (uint64_t at = site; at; at = stacks[at].caller) {
        struct stack step = {stacks[at].frame, node};
        node = hmget(index->steps, step);
        if (!node) {
            node = arrlenu(index->site_of_node);
            hmput(index->steps, step, node);
            arrput(index->site_of_node, 0);
        }
    }
    index->site_of_node[node] = position;
}

/* For each of analysis->stacks. Those that end in no site get 0. */
static size_t *find_sites(const struct analysis *analysis)
{
    const struct stack *stacks = analysis->profile->stacks;
    struct site_index index = {0};
    arrput(index.site_of_node, 0);
    for (size_t i = 0; i < arrlenu(analysis->sites); i++)
        index_site(&index, stacks, analysis->sites[i].site, i + 1);

    size_t *sites = memory_zeroed(arrlenu(analysis->stacks), sizeof *sites);
    for (size_t i = 0; i < arrlenu(analysis->stacks); i++) {
        size_t node = 0;
        for (uint64_t at = analysis->stacks[i].stack; at; at = stacks[at].caller) {
            node = hmget(index.steps, ((struct stack){stacks[at].frame, node}));
            if (!node)
                break;
            if (index.site_of_node[node])
                sites[i] = index.site_of_node[node];
        }
    }
    hmfree(index.steps);
    arrfree(index.site_of_node);
    return sites;
}

/* The cap keeps sums of a damaged file's figures from overflowing. */
static int64_t whole(double value)
{
    return llround(fmin(fmax(value, 0), 0x1p56));
}

static void add_entry(struct stack_table *table, struct stack_table_entry entry,
                      const int64_t *figures)
{
    bool has_some = false;
    for (size_t m = 0; m < table->metric_count; m++)
        has_some |= figures[m] != 0;
    if (!has_some)
        return;
    arrput(table->entries, entry);
    for (size_t m = 0; m < table->metric_count; m++)
        arrput(table->figures, figures[m]);
}

static void add_stacks(struct stack_table *table, const struct analysis *analysis,
                       const enum metric *metrics)
{
    size_t count = table->metric_count;
    size_t *site_of = find_sites(analysis);
    struct site_sum *sums = memory_zeroed((arrlenu(analysis->sites) + 1) * count, sizeof *sums);
    for (size_t i = 0; i < arrlenu(analysis->stacks); i++) {
        for (size_t m = 0; m < count; m++) {
            struct site_sum *sum = &sums[site_of[i] * count + m];
            sum->on_stacks += cost_value(&analysis->stacks[i].cost, metrics[m]);
            sum->target = sum->on_stacks;
        }
    }

    int64_t figures[METRIC_COUNT];
    for (size_t i = 0; i < arrlenu(analysis->sites); i++) {
        for (size_t m = 0; m < count; m++) {
            struct site_sum *sum = &sums[(i + 1) * count + m];
            sum->target += cost_value(&analysis->sites[i].cost, metrics[m]);
            figures[m] = sum->on_stacks > 0 ? 0 : whole(sum->target);
        }
        add_entry(table,
                  (struct stack_table_entry){analysis->sites[i].site, "(callers not sampled)"},
                  figures);
    }
    for (size_t i = 0; i < arrlenu(analysis->stacks); i++) {
        for (size_t m = 0; m < count; m++) {
            struct site_sum *sum = &sums[site_of[i] * count + m];
            double value = cost_value(&analysis->stacks[i].cost, metrics[m]);
            sum->scaled += value > 0 ? value / sum->on_stacks * fmax(sum->target, 0) : 0;
            figures[m] = whole(sum->scaled) - sum->rounded;
            sum->rounded += figures[m];
        }
        add_entry(table, (struct stack_table_entry){analysis->stacks[i].stack, NULL}, figures);
    }
    free(sums);
    free(site_of);
}

/* What the runtime or the clock counted, traced or not; 0 if nothing counts the metric. */
static double counted(const struct analysis *analysis, enum metric metric)
{
    switch (metric) {
    case METRIC_MINOR_WORDS:
    case METRIC_DIRECT_WORDS:
    case METRIC_WORDS:
    case METRIC_PROMOTED_WORDS:
    case METRIC_GC_NS:
    case METRIC_MINOR_COLLECTIONS:
        return analysis_whole(analysis, metric);
    default:
        return 0;
    }
}

static void add_remainder(struct stack_table *table, const struct analysis *analysis,
                          const enum metric *metrics)
{
    int64_t figures[METRIC_COUNT];
    for (size_t m = 0; m < table->metric_count; m++) {
        double rest = counted(analysis, metrics[m]);
        arreach (entry, table->entries)
            rest -= (double)stack_table_figures(table, entry)[m];
        figures[m] = whole(rest);
    }
    add_entry(table, (struct stack_table_entry){0, "(unattributed)"}, figures);
}

void stack_table_compute(struct stack_table *out, const struct analysis *analysis,
                         const enum metric *metrics, size_t metric_count)
{
    *out = (struct stack_table){.metric_count = metric_count};
    add_stacks(out, analysis, metrics);
    if (!analysis->is_stack_in_focus)
        add_remainder(out, analysis, metrics);
}

void stack_table_free(struct stack_table *table)
{
    arrfree(table->entries);
    arrfree(table->figures);
}
