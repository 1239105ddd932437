#include "base/containers.h"
#include "base/text.h"
#include "cli/tune_result.h"
#include "output/json/values.h"

#include <math.h>

/* Frees `text`. */
static json_t *owned_string(char *text)
{
    char *printable = text_printable(text);
    json_t *string = json_string(printable);
    free(printable);
    free(text);
    return string;
}

static json_t *estimate_json(struct estimate estimate, double scale)
{
    if (isnan(estimate.value))
        return json_null();
    return json_pack("{so so so}", "value", json_number(scale * estimate.value), "low",
                     json_number(scale * estimate.low), "high", json_number(scale * estimate.high));
}

static json_t *parameters_json(const struct setting *setting)
{
    json_t *parameters = json_object();
    for (int knob = 0; knob < KNOB_COUNT; knob++)
        if (setting->values[knob] != PARAMETER_ABSENT)
            json_object_set_new(parameters, knob_field(knob),
                                json_integer((json_int_t)setting->values[knob]));
    return parameters;
}

static json_t *knobs_json(const bool is_listed[KNOB_COUNT])
{
    json_t *fields = json_array();
    for (int knob = 0; knob < KNOB_COUNT; knob++)
        if (is_listed[knob])
            json_array_append_new(fields, json_string(knob_field(knob)));
    return fields;
}

static json_t *trial_json(const struct tuning *tuning, const struct trial *trial)
{
    struct trial_figures figures = tuning_figures(tuning, trial);
    json_t *row = json_pack(
        "{so ss sb si sI sI}", "setting", owned_string(setting_to_variable(&trial->asked, NULL)),
        "verdict", verdict_name(trial->verdict), "is_worth_having",
        tuning_is_worth_having(tuning, trial), "exit_status", trial->exit_status, "runs",
        (json_int_t)figures.runs, "peak_rss_bytes", (json_int_t)trial->peak_bytes);
    if (trial->verdict >= VERDICT_OTHER_STATUS)
        return row;
    json_object_set_new(row, "parameters", parameters_json(&trial->screening.in_force));
    json_object_set_new(row, "cpu_s", estimate_json(figures.cpu_ns, 1e-9));
    json_object_set_new(row, "cpu_ratio", estimate_json(figures.cpu_ratio, 1));
    json_object_set_new(row, "gc_share_of_cpu", estimate_json(figures.gc_share, 1));
    json_object_set_new(row, "pause_p99_s", estimate_json(figures.pause_p99_ns, 1e-9));
    json_object_set_new(row, "pause_p99_ratio", estimate_json(figures.pause_ratio, 1));
    json_object_set_new(row, "pause_max_s", estimate_json(figures.pause_max_ns, 1e-9));
    return row;
}

static json_t *advice_json(const struct tune_result *result)
{
    const struct trial *advice = tuning_best(result->tuning, VERDICT_GAIN);
    if (!advice)
        return json_null();
    struct setting in_code = tuning_gc_set(result->tuning, advice);
    json_t *row = trial_json(result->tuning, advice);
    json_object_set_new(row, "ocamlrunparam",
                        owned_string(setting_to_variable(&advice->asked, result->own_variable)));
    json_object_set_new(row, "gc_set", owned_string(setting_to_ocaml(&in_code)));
    return row;
}

void tune_result_print_json(FILE *out, const struct tune_result *result)
{
    static const char *const endings[] = {[ENDING_COMPLETE] = "complete",
                                          [ENDING_NOTHING_TO_TRY] = "nothing to try",
                                          [ENDING_OUT_OF_BUDGET] = "out of budget",
                                          [ENDING_STOPPED] = "interrupted",
                                          [ENDING_UNREPEATABLE] = "not repeatable"};
    const struct tuning *tuning = result->tuning;
    json_t *settings = json_array();
    arreach (trial, tuning->trials)
        json_array_append_new(settings, trial_json(tuning, trial));
    json_t *sentences = json_array();
    char **notes = tune_result_notes(result);
    arreach (note, notes)
        json_array_append_new(sentences, owned_string(*note));
    arrfree(notes);

    json_t *root =
        json_pack("{si so ss ss sI sf}", "schema", 1, "command",
                  owned_string(memory_format("%s", result->command)), "goal",
                  tuning->goal == GOAL_CPU ? "cpu" : "pause", "ending", endings[tuning->ending],
                  "runs", (json_int_t)tuning->runs, "elapsed_s", tuning->elapsed_ns / 1e9);
    json_object_set_new(root, "max_rss_bytes",
                        tuning->trials ? json_integer((json_int_t)tuning->max_bytes) : json_null());
    json_object_set_new(root, "confidence", json_real(1 - 2 * tuning_risk(tuning)));
    json_object_set_new(root, "overridden", knobs_json(tuning->is_overridden));
    json_object_set_new(root, "dropped", knobs_json(tuning->is_dropped));
    json_object_set_new(root, "settings", settings);
    json_object_set_new(root, "notes", sentences);
    json_object_set_new(root, "advice", advice_json(result));
    json_dumpf(root, out, JSON_INDENT(2) | JSON_REAL_PRECISION(6));
    fputc('\n', out);
    json_decref(root);
}
