#include "output/json/diff.h"

#include "base/containers.h"
#include "base/text.h"
#include "output/json/report.h"
#include "output/json/summary.h"
#include "output/json/values.h"
#include "output/labels.h"
#include "output/notes.h"

#include <math.h>

enum { SCHEMA = 1, SIGNIFICANT_DIGITS = 12 };

static json_t *side_of(struct diff_side side)
{
    const struct profile *profile = side.analysis->profile;
    json_t *sentences = json_array();
    char **notes = notes_missing(side.analysis);
    arreach (note, notes)
        json_array_append_new(sentences, json_string(*note));
    notes_free(notes);
    json_t *object = json_pack("{ss ss so}", "file", side.name, "command",
                               profile->strings[profile->session.command], "notes", sentences);
    json_object_update_new(object, report_json_summary(&side.analysis->summary, profile));
    return object;
}

static json_t *line_of(const struct group *group)
{
    return json_whole(group && group->file ? (double)group->line : NAN);
}

static json_t *row_of(const struct diff_row *row, enum grouping grouping)
{
    const struct group *place = diff_place(row);
    const struct change *change = &row->change;
    json_t *object =
        grouping == GROUP_BY_CALLER || grouping == GROUP_BY_LINE
            ? json_pack("{ss ss? so so ss?}", "function", place->name, "file", place->file, "line",
                        line_of(row->after), "line_before", line_of(row->before), "via", place->via)
            : json_pack("{ss}", "name", place->name);
    json_object_set_new(object, "before", json_whole(change->before));
    json_object_set_new(object, "after", json_whole(change->after));
    json_object_set_new(object, "change", json_whole(change->after - change->before));
    json_object_set_new(object, "error", json_whole(change->error));
    return object;
}

static void set_changes(json_t *root, const char *key, const struct diff_report *report,
                        enum grouping grouping)
{
    if (!diff_report_has_places(report)) {
        json_object_set_new(root, key, json_null());
        return;
    }
    struct diff diff;
    diff_compute(&diff, report->before.analysis, report->after.analysis, grouping, report->metric);
    json_t *rows = json_array();
    for (size_t i = 0; i < diff.real_count && i < report->top; i++)
        json_array_append_new(rows, row_of(&diff.rows[i], grouping));
    json_object_set_new(root, key, rows);
    json_object_set_new(
        json_object_get(root, "unseen"), key,
        json_pack("{so sb}", "change", json_whole(diff.unseen), "is_small", diff.is_sure));
    diff_free(&diff);
}

static json_t *typed(const char *text)
{
    char *printable = text ? text_printable(text) : NULL;
    json_t *value = text ? json_string(printable) : json_null();
    free(printable);
    return value;
}

static json_t *patterns_of(const char *const *patterns)
{
    json_t *list = json_array();
    arreach (pattern, patterns)
        json_array_append_new(list, typed(*pattern));
    return list;
}

static json_t *selection_of(const struct selection *selection)
{
    return json_pack("{so so so so so}", "focus", typed(selection->focus), "library",
                     patterns_of(selection->libraries), "own", patterns_of(selection->own),
                     "from_s", json_seconds((double)selection->from_ns), "to_s",
                     json_seconds(selection->to_ns ? (double)selection->to_ns : NAN));
}

void diff_json_write(FILE *out, const struct diff_report *report)
{
    const char *metric = label_metric(report->after.analysis->profile, report->metric);
    json_t *root = json_pack("{si ss so so}", "schema", SCHEMA, "metric", metric, "before",
                             side_of(report->before), "after", side_of(report->after));
    json_object_set_new(root, "selection", selection_of(&report->after.analysis->selection));
    json_object_set_new(root, "unseen", json_object());
    set_changes(root, "callers", report, GROUP_BY_CALLER);
    set_changes(root, "lines", report, GROUP_BY_LINE);
    set_changes(root, "functions", report, GROUP_BY_FUNCTION);
    set_changes(root, "modules", report, GROUP_BY_MODULE);
    json_dumpf(root, out, JSON_INDENT(1) | JSON_REAL_PRECISION(SIGNIFICANT_DIGITS));
    fputc('\n', out);
    json_decref(root);
}
