#include "output/html/report.h"

#include "analysis/names.h"
#include "base/containers.h"
#include "base/macros.h"
#include "base/text.h"
#include "output/facts.h"
#include "output/html/costs.h"
#include "output/html/sites.h"
#include "output/html/timeline.h"
#include "output/json/values.h"
#include "output/labels.h"

#include <math.h>
#include <string.h>

/* Of text, before compression. The files that cost most come first. */
enum { MAX_SOURCE_BYTES = 4 << 20 };

/* The rows of `gcblame report`, as they are. */
static void add_rows(struct html_report *report, json_t *whole, const char *name,
                     enum grouping grouping)
{
    bool has_totals = grouping == GROUP_BY_FUNCTION;
    json_t *table = html_table(whole, name,
                               "step via nature gc gc_error minor direct is_estimate promoted live "
                               "cpu samples total_gc total_words total_cpu");
    struct groups groups;
    groups_compute(&groups, report->analysis, grouping);
    double previous = 0;
    arreach (row, groups.rows) {
        double place = html_place(report, row->name, row->file, row->line, row->is_library);
        uint32_t via = html_string(&report->page, row->via);
        row->via = NULL;
        char *nature = label_remark(row, METRIC_GC_NS);
        const double *value = row->self.value;
        const struct cost *total = has_totals ? &row->total : &(struct cost){0};
        html_add_row(table, place - previous, via, html_string(&report->page, nature),
                     value[METRIC_GC_NS], cost_standard_error(&row->self, METRIC_GC_NS),
                     value[METRIC_MINOR_WORDS], value[METRIC_DIRECT_WORDS],
                     cost_variance(&row->self, METRIC_WORDS) > 0, value[METRIC_PROMOTED_WORDS],
                     value[METRIC_LIVE_WORDS], value[METRIC_CPU], value[METRIC_SAMPLES],
                     total->value[METRIC_GC_NS], cost_value(total, METRIC_WORDS),
                     total->value[METRIC_CPU]);
        previous = place;
        free(nature);
    }
    groups_free(&groups);
}

/* The lines of the file, or NULL if it is not under a root. Adds their size to `size_bytes`. */
static json_t *read_source(const struct source_roots *roots, const char *name, json_t *limits,
                           size_t *size_bytes)
{
    char *path = source_roots_find(roots, name);
    if (!path)
        return NULL;
    struct source_file file;
    struct error err;
    json_t *lines = NULL;
    if (source_file_read(&file, path, &err)) {
        lines = json_array();
        arreach (line, file.lines) {
            json_array_append_new(lines, json_string_nocheck(*line));
            *size_bytes += strlen(*line) + 1;
        }
        source_file_free(&file);
    } else {
        char *message = text_printable(err.message);
        json_array_append_new(limits, json_sprintf("Source left out: %s", message));
        free(message);
    }
    free(path);
    return lines;
}

static void add_sources(struct html_report *report, const struct source_roots *roots)
{
    const struct profile *profile = report->analysis->profile;
    struct {
        char *key;
        bool value;
    } *wanted = NULL;
    for (size_t i = 1; i < arrlenu(profile->frames); i++)
        if (profile->frames[i].file && !frame_is_library(profile, &profile->frames[i], NULL))
            shput(wanted, profile->strings[profile->frames[i].file], true);

    json_t *limits = json_object_get(report->page.data, "limits");
    json_t *sources = json_array();
    size_t size_bytes = 0;
    size_t left_out = 0;
    static const enum grouping groupings[] = {GROUP_BY_CALLER, GROUP_BY_LINE};
    for (size_t i = 0; i < COUNT_OF(groupings) && roots->paths; i++) {
        struct groups groups;
        groups_compute(&groups, report->analysis, groupings[i]);
        groups_sort(&groups, METRIC_GC_NS, false);
        arreach (row, groups.rows) {
            if (!row->file || !shdel(wanted, row->file))
                continue;
            size_t grown_bytes = size_bytes;
            json_t *lines = read_source(roots, row->file, limits, &grown_bytes);
            if (lines && grown_bytes <= MAX_SOURCE_BYTES) {
                json_array_append_new(sources,
                                      json_pack("{ss so}", "file", row->file, "lines", lines));
                size_bytes = grown_bytes;
            } else if (lines) {
                json_decref(lines);
                left_out++;
            }
        }
        groups_free(&groups);
    }
    if (left_out)
        json_array_append_new(
            limits, json_sprintf("Source left out: %s, as a page holds %d MiB of it.",
                                 figure_plural(left_out, "file").text, MAX_SOURCE_BYTES >> 20));
    json_object_set_new(report->page.data, "has_source_root", json_boolean(roots->paths));
    json_object_set_new(report->page.data, "sources", sources);
    shfree(wanted);
}

static void add_facts(json_t *data, const struct analysis *analysis)
{
    const struct summary *summary = &analysis->summary;
    char **facts = facts_of_run(analysis);
    arrput(facts, facts_main_parameters(analysis));
    json_t *programs = json_array();
    arreach (program, summary->programs)
        json_array_append_new(programs,
                              json_pack("{ss so so so so}", "name",
                                        analysis->profile->strings[program->program], "processes",
                                        json_whole((double)program->totals.processes), "cpu_ns",
                                        json_whole((double)program->totals.cpu_ns), "gc_ns",
                                        json_whole((double)program->totals.gc_cpu_ns), "words",
                                        json_whole((double)program->totals.minor_words +
                                                   (double)program->totals.direct_words)));
    const struct totals *totals = &summary->totals;
    double traced_words = (double)totals->traced_minor_words + (double)totals->traced_direct_words;
    json_object_update_new(
        data, json_pack("{so so so sb sb so}", "facts", json_notes(facts), "programs", programs,
                        "wall_ns", json_whole(summary_wall_ns(summary, analysis->profile)),
                        "has_lines", summary->has_lines, "is_whole", summary->is_whole,
                        "traced_words", json_whole(traced_words)));
}

size_t html_write_report(FILE *out, const struct analysis *analysis,
                         const struct source_roots *roots)
{
    struct html_report report = {
        .analysis = analysis,
        .place_of_frame = memory_zeroed(arrlenu(analysis->profile->frames), sizeof(uint32_t)),
    };
    html_page_init(&report.page, "report");
    json_t *data = report.page.data;
    callers_init(&report.callers, analysis->profile, &analysis->selection);
    report.place_table = html_table(data, "places", "name file line is_library");
    html_add_row(report.place_table, 0, 0, 0, 0);

    html_describe(data, analysis);
    add_facts(data, analysis);
    json_t *whole = json_object();
    add_rows(&report, whole, "lines", GROUP_BY_LINE);
    add_rows(&report, whole, "callers", GROUP_BY_CALLER);
    add_rows(&report, whole, "functions", GROUP_BY_FUNCTION);
    json_object_set_new(data, "whole", whole);
    html_add_timeline(&report);
    html_add_costs(&report);
    html_add_sites(&report);
    add_sources(&report, roots);
    size_t source_count = json_array_size(json_object_get(data, "sources"));
    html_page_finish(&report.page, out);

    arreach (slice, report.slices)
        arrfree(slice->intervals);
    arrfree(report.slices);
    hmfree(report.places);
    free(report.place_of_frame);
    callers_free(&report.callers);
    return source_count;
}
