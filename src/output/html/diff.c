#include "output/html/diff.h"

#include "analysis/diff.h"
#include "base/containers.h"
#include "base/macros.h"
#include "output/html/page.h"
#include "output/json/values.h"
#include "output/notes.h"
#include "page/metrics.h"

enum { MAX_CHANGED_LINES = 200 };

/* A tenth of a pixel, before any zoom. */
#define MIN_NODE_SHARE 0.0001

static json_t *side_of(const struct analysis *analysis)
{
    const struct totals *totals = &analysis->summary.totals;
    json_t *side =
        json_pack("{so so so so}", "cpu_ns", json_whole((double)totals->cpu_ns), "gc_ns",
                  json_whole((double)totals->gc_cpu_ns), "words", json_whole(totals_words(totals)),
                  "promoted_words", json_whole((double)totals->promoted_words));
    html_describe(side, analysis);
    json_object_set_new(side, "limits", json_notes(notes_missing(analysis)));
    return side;
}

static json_t *comparison_of(struct html_page *page, const struct analysis *before,
                             const struct analysis *after, enum metric metric)
{
    json_t *comparison = json_object();
    json_t *table = html_table(comparison, "nodes", "depth name before after error is_real");
    struct diff_node *nodes = diff_tree_compute(before, after, metric, MIN_NODE_SHARE);
    arreach (node, nodes)
        html_add_row(table, (double)node->depth, html_string(page, node->name), node->total.before,
                     node->total.after, node->total.error, node->total.is_real);
    diff_tree_free(nodes);

    table = html_table(comparison, "lines", "name file line before after error");
    struct diff diff;
    diff_compute(&diff, before, after, GROUP_BY_CALLER, metric);
    for (size_t i = 0; i < MIN(diff.real_count, MAX_CHANGED_LINES); i++) {
        const struct group *place = diff_place(&diff.rows[i]);
        struct change change = diff.rows[i].change;
        uint32_t name = html_string(page, place->name);
        html_add_row(table, name, html_string(page, place->file), (double)place->line,
                     change.before, change.after, change.error);
    }
    json_object_set_new(comparison, "changed_lines", json_whole((double)diff.real_count));
    diff_free(&diff);
    return comparison;
}

void html_write_diff(FILE *out, const struct analysis *before, const struct analysis *after)
{
    struct html_page page;
    html_page_init(&page, "diff");
    json_t *sides[] = {side_of(before), side_of(after)};
    bool has_one_event =
        json_equal(json_object_get(sides[0], "cpu_event"), json_object_get(sides[1], "cpu_event"));
    json_t *metrics = json_object();
    for (const struct page_metric *shown = page_metrics; shown->name; shown++)
        if (analysis_measures(before, shown->metric) && analysis_measures(after, shown->metric) &&
            (shown->metric != METRIC_CPU || has_one_event))
            json_object_set_new(metrics, shown->name,
                                comparison_of(&page, before, after, shown->metric));
    json_object_update_new(page.data, json_pack("{so so so}", "before", sides[0], "after", sides[1],
                                                "metrics", metrics));
    html_page_finish(&page, out);
}
