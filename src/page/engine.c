#include "page/engine.h"

#include "base/containers.h"
#include "page/holders.h"
#include "page/metrics.h"
#include "page/overview.h"
#include "page/pack.h"
#include "page/reply.h"
#include "page/rows.h"
#include "page/timeline.h"
#include "page/tree.h"

enum { SHOWN_GROUPINGS = GROUP_BY_MODULE + 1 };

static struct {
    struct profile profile;
    struct selection bounds; /* what the page was made with */
    struct page_tree tree;
    struct analysis analysis;
    struct groups groups[SHOWN_GROUPINGS];
    bool has_groups[SHOWN_GROUPINGS];
} engine;

uint8_t *engine_room(uint32_t size_bytes)
{
    return memory_resize(NULL, size_bytes);
}

void engine_open(const uint8_t *packed)
{
    pack_read(&engine.profile, &engine.bounds, packed);
    /* The command that wrote the page has run the same analysis. */
    analysis_run(&engine.analysis, &engine.profile, &engine.bounds, &(struct error){0});
    page_reply_timeline(&engine.analysis);
    page_tree_make(&engine.tree, &engine.analysis);
}

static void replace_analysis(const struct analysis *next)
{
    for (int grouping = 0; grouping < SHOWN_GROUPINGS; grouping++) {
        groups_free(&engine.groups[grouping]);
        engine.has_groups[grouping] = false;
    }
    analysis_free(&engine.analysis);
    engine.analysis = *next;
}

static const struct groups *groups_of(enum grouping grouping)
{
    struct groups *groups = &engine.groups[grouping];
    if (!engine.has_groups[grouping]) {
        groups_compute(groups, &engine.analysis, grouping);
        groups_sort(groups, METRIC_GC_NS, false);
        engine.has_groups[grouping] = true;
    }
    return groups;
}

void engine_select(double from_ns, double to_ns)
{
    struct selection selection = engine.bounds;
    if ((uint64_t)from_ns > selection.from_ns)
        selection.from_ns = (uint64_t)from_ns;
    if (to_ns > 0 && (!selection.to_ns || (uint64_t)to_ns < selection.to_ns))
        selection.to_ns = (uint64_t)to_ns;
    const struct selection *last = &engine.analysis.selection;
    if (selection.from_ns != last->from_ns || selection.to_ns != last->to_ns) {
        struct analysis next;
        if (!analysis_run(&next, &engine.profile, &selection, &(struct error){0}))
            return;
        replace_analysis(&next);
    }
    page_reply_overview(&engine.analysis, groups_of(GROUP_BY_CALLER));
}

void engine_rows(int grouping, uint32_t limit)
{
    page_reply_rows(&engine.analysis, groups_of(grouping), limit);
}

void engine_labels(int grouping, uint32_t row)
{
    page_reply_labels(&groups_of(grouping)->rows[row]);
}

void engine_margins(uint32_t file, uint32_t line_count)
{
    struct margin_file wanted = {.line_count = line_count};
    arrput(wanted.names, engine.profile.strings[file]);
    struct margins margins;
    margins_compute(&margins, groups_of(GROUP_BY_LINE), groups_of(GROUP_BY_CALLER), &wanted);
    page_reply_margins(&engine.analysis, &margins);
    margins_free(&margins);
    arrfree(wanted.names);
}

void engine_costs(int metric)
{
    page_tree_reply_costs(&engine.tree, &engine.analysis, page_metrics[metric].metric);
}

void engine_holders(void)
{
    page_reply_holders(&engine.analysis);
}
