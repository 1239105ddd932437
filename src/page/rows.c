#include "page/rows.h"

#include "analysis/saving.h"
#include "base/containers.h"
#include "output/labels.h"
#include "page/metrics.h"
#include "page/reply.h"

static void reply_cost(const struct analysis *analysis, const struct cost *cost)
{
    reply_number("gc", analysis_share(analysis, cost, METRIC_GC_NS));
    reply_number("gcError", analysis_share_error(analysis, cost, METRIC_GC_NS));
    reply_number("words", cost_value(cost, METRIC_WORDS));
    reply_number("wordsError", cost_standard_error(cost, METRIC_WORDS));
    reply_number("promoted", cost_value(cost, METRIC_PROMOTED_WORDS));
    reply_number("live", cost_value(cost, METRIC_LIVE_WORDS));
    reply_number("cpu", analysis_share(analysis, cost, METRIC_CPU));
    uint64_t unsure = 0;
    for (int i = 0; page_metrics[i].name; i++)
        unsure |= (uint64_t)analysis_is_unsure(analysis, cost, page_metrics[i].metric) << i;
    reply_count("unsure", unsure);
}

void page_reply_rows(const struct analysis *analysis, const struct groups *groups, size_t limit)
{
    reply_count("count", arrlenu(groups->rows));
    reply_list("first");
    for (size_t i = 0; i < arrlenu(groups->rows) && i < limit; i++) {
        const struct group *row = &groups->rows[i];
        reply_object(NULL);
        reply_count("position", i);
        reply_text("name", row->name);
        reply_text("file", row->file);
        reply_count("line", row->line);
        reply_cost(analysis, &row->self);
        reply_number("saving", saving_share(analysis, &row->self));
        reply_text("savingLabel", label_saving(analysis, &row->self).text);
        reply_number("totalGc", analysis_share(analysis, &row->total, METRIC_GC_NS));
        reply_number("totalWords", cost_value(&row->total, METRIC_WORDS));
        reply_number("totalCpu", analysis_share(analysis, &row->total, METRIC_CPU));
        reply_end();
    }
    reply_end();
}

void page_reply_labels(const struct group *row)
{
    reply_text("promotion", label_promotion(&row->self).text);
    reply_made_text("remark", label_remark(row, METRIC_GC_NS));
}

void page_reply_margins(const struct analysis *analysis, const struct margins *margins)
{
    reply_number("gc", analysis_share(analysis, &margins->sum.charged, METRIC_GC_NS));
    reply_list("lines");
    for (ptrdiff_t i = 0; i < hmlen(margins->by_line); i++) {
        const struct margin *margin = &margins->by_line[i].value;
        reply_object(NULL);
        reply_count("line", margins->by_line[i].key);
        reply_cost(analysis, &margin->charged);
        reply_number("ownWords", cost_value(&margin->own, METRIC_WORDS));
        reply_number("ownWordsError", cost_standard_error(&margin->own, METRIC_WORDS));
        reply_number("libraryWords", margin_library_words(margin));
        reply_text("promotion", label_promotion(&margin->charged).text);
        reply_end();
    }
    reply_end();
}
