#include "output/json/report.h"

#include "analysis/call_tree.h"
#include "analysis/folded.h"
#include "analysis/pause_causes.h"
#include "analysis/saving.h"
#include "analysis/triggers.h"
#include "base/containers.h"
#include "base/macros.h"
#include "output/json/findings.h"
#include "output/json/holders.h"
#include "output/json/memory.h"
#include "output/json/summary.h"
#include "output/json/values.h"
#include "output/notes.h"

#include <math.h>
#include <string.h>

enum { SCHEMA = 1, DEFAULT_PAUSES = 20, SIGNIFICANT_DIGITS = 12 };

#define MIN_NODE_SHARE 0.002

enum unit { UNIT_COUNT, UNIT_SECONDS, UNIT_SHARE };

static const struct cost_key {
    const char *name;
    enum metric metric;
    enum unit unit;
    bool has_error;
} cost_keys[] = {
    {"words", METRIC_WORDS, UNIT_COUNT, true},
    {"minor_words", METRIC_MINOR_WORDS, UNIT_COUNT, true},
    {"direct_major_words", METRIC_DIRECT_WORDS, UNIT_COUNT, false},
    {"off_heap_bytes", METRIC_OFF_HEAP_BYTES, UNIT_COUNT, false},
    {"promoted_words", METRIC_PROMOTED_WORDS, UNIT_COUNT, true},
    {"live_words", METRIC_LIVE_WORDS, UNIT_COUNT, true},
    {"peak_live_words", METRIC_PEAK_LIVE_WORDS, UNIT_COUNT, true},
    {"off_heap_live_bytes", METRIC_OFF_HEAP_LIVE_BYTES, UNIT_COUNT, true},
    {"boxed_float_words", METRIC_BOXED_FLOAT_WORDS, UNIT_COUNT, true},
    {"boxed_int_words", METRIC_BOXED_INT_WORDS, UNIT_COUNT, true},
    {"share_of_gc", METRIC_GC_NS, UNIT_SHARE, true},
    {"explicit_gc_s", METRIC_EXPLICIT_GC_NS, UNIT_SECONDS, false},
    {"share_of_cpu", METRIC_CPU, UNIT_SHARE, true},
    {"true_cost_s", METRIC_TRUE_COST_NS, UNIT_SECONDS, false},
    {"minor_collections", METRIC_MINOR_COLLECTIONS, UNIT_COUNT, false},
    {"major_slices", METRIC_MAJOR_SLICES, UNIT_COUNT, false},
    {"triggered_gc_s", METRIC_TRIGGERED_GC_NS, UNIT_SECONDS, false},
    {"samples", METRIC_SAMPLES, UNIT_COUNT, false},
};

static json_t *in_unit(const struct analysis *analysis, const struct cost_key *key, double value)
{
    if (!analysis_measures(analysis, key->metric))
        return json_null();
    if (key->unit == UNIT_SHARE)
        return json_number(share_of(value, analysis_whole(analysis, key->metric)));
    return key->unit == UNIT_SECONDS ? json_seconds(value) : json_whole(value);
}

static void set_cost(json_t *row, const struct analysis *analysis, const char *prefix,
                     const struct cost *cost)
{
    for (const struct cost_key *key = cost_keys; key < cost_keys + COUNT_OF(cost_keys); key++) {
        char name[64];
        char *end = stpcpy(stpcpy(name, prefix), key->name);
        json_object_set_new_nocheck(row, name,
                                    in_unit(analysis, key, cost_value(cost, key->metric)));
        if (!key->has_error)
            continue;
        stpcpy(end, "_error");
        json_object_set_new_nocheck(row, name,
                                    in_unit(analysis, key, cost_standard_error(cost, key->metric)));
    }
    char name[64];
    stpcpy(stpcpy(name, prefix), "would_save_share");
    json_object_set_new_nocheck(row, name, json_number(saving_share(analysis, cost)));
}

static json_t *place_of(const char *function, const char *file, uint64_t line, uint64_t column)
{
    return json_pack("{ss? so so ss}", "file", file, "line", json_whole(file ? (double)line : NAN),
                     "column", json_whole(file ? (double)column : NAN), "function", function);
}

static json_t *frame_of(const struct profile *profile, uint64_t index)
{
    const struct frame *frame = &profile->frames[index];
    return place_of(profile->strings[frame->function],
                    frame->file ? profile->strings[frame->file] : NULL, frame->line, frame->column);
}

static json_t *reasons_under(const struct trigger_reasons *reasons, const char *function)
{
    json_t *rows = json_array();
    for (int reason = 0; reason < REASON_COUNT; reason++) {
        struct cost cost = triggers_under(reasons, function, reason);
        if (cost.value[METRIC_TRIGGERED_GC_NS] + cost.value[METRIC_MINOR_COLLECTIONS] > 0)
            json_array_append_new(
                rows,
                json_pack("{ss so so so}", "reason", gc_reason_name(reason), "minor_collections",
                          json_whole(cost.value[METRIC_MINOR_COLLECTIONS]), "major_slices",
                          json_whole(cost.value[METRIC_MAJOR_SLICES]), "cpu_s",
                          json_seconds(cost.value[METRIC_TRIGGERED_GC_NS])));
    }
    return rows;
}

static json_t *row_of(const struct analysis *analysis, const struct group *group,
                      enum grouping grouping)
{
    bool is_line = grouping == GROUP_BY_LINE || grouping == GROUP_BY_CALLER;
    json_t *row = is_line ? place_of(group->name, group->file, group->line, group->column)
                          : json_pack("{ss}", "name", group->name);
    if (!is_line && grouping != GROUP_BY_MODULE)
        json_object_set_new(row, "file", group->file ? json_string(group->file) : json_null());
    if (grouping == GROUP_BY_CALLER)
        json_object_set_new(row, "via", group->via ? json_string(group->via) : json_null());
    json_object_set_new(row, "is_library", json_boolean(group->is_library));
    set_cost(row, analysis, "", &group->self);
    if (!is_line)
        set_cost(row, analysis, "total_", &group->total);
    return row;
}

static json_t *groups_of(const struct analysis *analysis, const struct report_options *options,
                         enum grouping grouping, enum metric own_order)
{
    struct groups groups;
    groups_compute(&groups, analysis, grouping);
    groups_sort(&groups, options->has_sort ? options->sort : own_order, false);
    json_t *rows = json_array();
    arreach (group, groups.rows)
        if (!options->top || json_array_size(rows) < options->top)
            json_array_append_new(rows, row_of(analysis, group, grouping));
    groups_free(&groups);
    return rows;
}

static json_t *functions_of(const struct analysis *analysis, const struct report_options *options)
{
    json_t *rows = groups_of(analysis, options, GROUP_BY_FUNCTION, METRIC_GC_NS);
    struct trigger_reasons reasons;
    triggers_by_function(&reasons, analysis);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        json_t *row = json_array_get(rows, i);
        const char *name = json_string_value(json_object_get(row, "name"));
        if (name)
            json_object_set_new(row, "reasons", reasons_under(&reasons, name));
    }
    triggers_free(&reasons);
    return rows;
}

static json_t *tree_of(const struct analysis *analysis, const struct report_options *options)
{
    enum metric metric = analysis->focused.value[METRIC_GC_NS] > 0 ? METRIC_GC_NS : METRIC_WORDS;
    struct call_node *nodes = call_tree_compute_shaped(
        analysis, options->has_sort ? options->sort : metric, MIN_NODE_SHARE,
        (struct tree_shape){.is_inverted = options->is_inverted});
    const struct profile *profile = analysis->profile;
    json_t *rows = json_array();
    arreach (node, nodes) {
        json_t *row =
            json_pack("{ss sI}", "name", profile->strings[profile->frames[node->frame].function],
                      "depth", (json_int_t)node->depth);
        set_cost(row, analysis, "", &node->self);
        set_cost(row, analysis, "total_", &node->total);
        json_array_append_new(rows, row);
    }
    arrfree(nodes);
    return rows;
}

static json_t *cause_of(struct pause_causes *causes, const struct long_pause *entry)
{
    const struct profile *profile = causes->analysis->profile;
    uint64_t stack = pause_causes_find(causes, entry);
    json_t *cause = stack ? frame_of(profile, profile->stacks[stack].frame)
                          : json_pack("{sn sn sn sn}", "file", "line", "column", "function");
    json_object_set_new(cause, "kind", json_string(pause_charge_name(entry->pause)));
    return cause;
}

static json_t *pauses_of(const struct analysis *analysis, const struct report_options *options)
{
    const struct profile *profile = analysis->profile;
    struct long_pause *pauses =
        pauses_longest(analysis, options->top ? options->top : DEFAULT_PAUSES);
    json_t *rows = json_array();
    struct pause_causes causes;
    pause_causes_init(&causes, analysis);
    arreach (entry, pauses) {
        const struct pause *pause = entry->pause;
        json_t *stack = pause->stack ? json_array() : json_null();
        for (uint64_t at = pause->stack; at; at = profile->stacks[at].caller)
            json_array_append_new(stack, frame_of(profile, profile->stacks[at].frame));
        json_array_append_new(
            rows,
            json_pack("{so so so so so ss so so}", "start_s", json_seconds((double)pause->start_ns),
                      "start_time", json_wall_clock(profile, pause->start_ns), "wall_s",
                      json_seconds((double)pause->wall_ns), "pid",
                      json_whole((double)profile->processes[entry->process].pid), "domain",
                      json_whole((double)pause->domain), "reason", gc_reason_name(pause->reason),
                      "phases_s", json_phases(pause->phase_cpu_ns, json_seconds), "stack", stack));
        json_object_set_new(json_array_get(rows, json_array_size(rows) - 1), "cause",
                            cause_of(&causes, entry));
    }
    pause_causes_free(&causes);
    arrfree(pauses);
    return rows;
}

static json_t *parameters_of(const struct process *process)
{
    const struct gc_parameters *in_force = &process->parameters;
    const struct {
        const char *key;
        uint64_t value;
    } all[] = {
        {"minor_heap_words", in_force->minor_heap_words},
        {"space_overhead", in_force->space_overhead},
        {"max_overhead", in_force->max_overhead},
        {"allocation_policy", in_force->allocation_policy},
        {"heap_increment", in_force->heap_increment},
        {"custom_major_ratio", in_force->custom_major_ratio},
        {"custom_minor_ratio", in_force->custom_minor_ratio},
        {"custom_minor_max_bytes", in_force->custom_minor_max_bytes},
    };
    if (process->status == PROCESS_UNPROFILED)
        return json_null();
    json_t *parameters = json_object();
    for (size_t i = 0; i < COUNT_OF(all); i++)
        json_object_set_new(
            parameters, all[i].key,
            json_whole(all[i].value == PARAMETER_ABSENT ? NAN : (double)all[i].value));
    return parameters;
}

static json_t *process_of(const struct profile *profile, const struct process *process)
{
    double code = (double)process->end_code;
    double peak_bytes = (double)process->peak_resident_bytes;
    json_t *row = json_object();
    json_object_set_new(row, "pid", json_whole((double)process->pid));
    json_object_set_new(row, "parent_pid", json_whole((double)process->parent_pid));
    json_object_set_new(row, "program", json_profile_string(profile, process->program));
    json_object_set_new(row, "command", json_profile_string(profile, process->command));
    json_object_set_new(row, "ocaml_version", json_profile_string(profile, process->ocaml_version));
    json_object_set_new(row, "is_bytecode", json_boolean(process->is_bytecode));
    json_object_set_new(row, "exit_status", json_whole(process->end == END_EXITED ? code : NAN));
    json_object_set_new(row, "signal", json_whole(process->end == END_SIGNALED ? code : NAN));
    json_object_set_new(
        row, "status",
        json_string(process->status == PROCESS_UNPROFILED ? "unprofiled" : "profiled"));
    json_object_set_new(row, "has_lines", json_boolean(process->status == PROCESS_LINES));
    json_object_set_new(row, "reason", json_profile_string(profile, process->reason));
    json_object_set_new(row, "start_s", json_seconds((double)process->start_ns));
    json_object_set_new(row, "end_s", json_seconds((double)process->end_ns));
    json_object_set_new(row, "peak_resident_bytes", json_whole(peak_bytes > 0 ? peak_bytes : NAN));
    json_object_set_new(row, "parameters", parameters_of(process));
    return row;
}

static json_t *processes_of(const struct analysis *analysis)
{
    const struct profile *profile = analysis->profile;
    bool *is_selected = selection_processes(&analysis->selection, profile);
    json_t *rows = json_array();
    for (size_t i = 0; i < arrlenu(profile->processes); i++)
        if (is_selected[i])
            json_array_append_new(rows, process_of(profile, &profile->processes[i]));
    free(is_selected);
    return rows;
}

json_t *report_json(const struct analysis *analysis, const struct report_options *options)
{
    const struct profile *profile = analysis->profile;
    json_t *gaps = json_array();
    arreach (gap, profile->gaps)
        json_array_append_new(gaps, json_string(profile->strings[gap->text]));
    json_t *root =
        json_pack("{si ss so so so so}", "schema", SCHEMA, "command",
                  profile->strings[profile->session.command], "cpu_event",
                  json_profile_string(profile, profile->session.cpu_event), "gaps", gaps, "notes",
                  json_notes(notes_limits(analysis)), "processes", processes_of(analysis));
    json_object_update_new(root, report_json_findings(analysis));
    json_object_update_new(root, report_json_summary(&analysis->summary, profile));

    struct cost unblamed = {.value[METRIC_GC_NS] = analysis->unblamed_gc_ns};
    json_object_set_new(json_object_get(root, "gc"), "unblamed_share",
                        json_number(analysis_share(analysis, &unblamed, METRIC_GC_NS)));
    json_t *selected = json_object();
    set_cost(selected, analysis, "", &analysis->focused);
    json_object_set_new(root, "selected", selected);
    json_object_set_new(root, "callers",
                        groups_of(analysis, options, GROUP_BY_CALLER, METRIC_GC_NS));
    json_object_set_new(root, "lines", groups_of(analysis, options, GROUP_BY_LINE, METRIC_WORDS));
    json_object_set_new(root, "functions", functions_of(analysis, options));
    json_object_set_new(root, "modules",
                        groups_of(analysis, options, GROUP_BY_MODULE, METRIC_GC_NS));
    json_object_set_new(
        root, "true_costs",
        analysis_measures(analysis, METRIC_TRUE_COST_NS)
            ? groups_of(analysis, options, GROUP_BY_CALLING_FUNCTION, METRIC_TRUE_COST_NS)
            : json_null());
    json_object_set_new(root, "dependencies", json_notes(folded_dependencies(analysis)));
    json_object_set_new(root, "call_tree", tree_of(analysis, options));
    json_object_set_new(root, "longest_pauses", pauses_of(analysis, options));
    json_object_update_new(root, report_json_holders(analysis, options));
    json_object_update_new(root, report_json_memory(analysis));
    return root;
}

/* In one write: `out` may be standard error, which has no buffer. */
static void write_line(FILE *out, const char *lead, const json_t *value)
{
    char *text = json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(SIGNIFICANT_DIGITS));
    fprintf(out, "%s%s", lead, text ? text : "null");
    free(text);
}

/* A line for each key, and for each row of an array, so that grep and diff work on it. */
void report_json_write(FILE *out, const struct analysis *analysis,
                       const struct report_options *options)
{
    json_t *root = report_json(analysis, options);
    const char *separator = "{";
    for (void *at = json_object_iter(root); at; at = json_object_iter_next(root, at)) {
        const json_t *value = json_object_iter_value(at);
        fprintf(out, "%s\n \"%s\": ", separator, json_object_iter_key(at));
        for (size_t i = 0; i < json_array_size(value); i++)
            write_line(out, i ? ",\n  " : "[\n  ", json_array_get(value, i));
        if (json_array_size(value))
            fputs("\n ]", out);
        else
            write_line(out, "", value);
        separator = ",";
    }
    fputs("\n}\n", out);
    json_decref(root);
}
