#include "base/containers.h"
#include "base/macros.h"
#include "base/text.h"
#include "cli/tune_result.h"
#include "output/figure.h"
#include "output/text/table.h"

#include <math.h>

static void add_ratio(struct table *table, struct estimate ratio)
{
    if (isnan(ratio.low))
        table_add(table, "");
    else
        table_add_format(table, "%.2f (%.2f-%.2f)", ratio.value, ratio.low, ratio.high);
}

static void add_share(struct table *table, struct estimate share)
{
    if (isnan(share.low))
        table_add(table, figure_percent(share.value).text);
    else
        table_add_format(table, "%s (%.0f-%.0f)", figure_percent(share.value).text, 100 * share.low,
                         100 * share.high);
}

static void add_pause(struct table *table, struct estimate pause_ns)
{
    if (isnan(pause_ns.low))
        table_add(table, figure_duration(pause_ns.value).text);
    else
        table_add_format(table, "%s \u00b1%.0f%%", figure_duration(pause_ns.value).text,
                         50 * (pause_ns.high - pause_ns.low) / pause_ns.value);
}

static void add_row(struct table *table, const struct tuning *tuning, const struct trial *trial)
{
    struct trial_figures figures = tuning_figures(tuning, trial);
    bool is_own = trial == tuning->trials;
    bool is_comparable = trial->verdict < VERDICT_OTHER_STATUS;
    char *setting = setting_to_variable(&trial->asked, NULL);
    table_add(table, tuning_is_worth_having(tuning, trial) ? "*" : "");
    table_add(table, is_own ? "yours" : *setting ? setting : "-");
    table_add_format(table, "%zu", figures.runs);
    if (is_comparable) {
        table_add(table, figure_duration(figures.cpu_ns.value).text);
        add_ratio(table, is_own ? (struct estimate){NAN, NAN, NAN} : figures.cpu_ratio);
        add_share(table, figures.gc_share);
        table_add(table, figure_bytes(trial->peak_bytes).text);
        add_pause(table, figures.pause_p99_ns);
        /* Many more short pauses lower the p99 too, even if the long ones stay. */
        bool shows_longest = tuning->goal == GOAL_PAUSE;
        table_add(table, shows_longest ? figure_duration(figures.pause_max_ns.value).text : "");
    }
    for (int blanks = is_comparable ? 0 : 6; blanks > 0; blanks--)
        table_add(table, "");
    table_add(table,
              is_own || trial->verdict == VERDICT_SCREENED ? "" : verdict_name(trial->verdict));
    free(setting);
}

static void print_table(FILE *out, const struct tuning *tuning)
{
    struct table table = {0};
    table_add_column(&table, COLUMN_NUMBER, "");
    table_add_column(&table, COLUMN_NAME, "setting");
    static const char *const headings[] = {"runs",   "CPU",       "of yours", "GC share",
                                           "memory", "p99 pause", "longest"};
    for (size_t i = 0; i < COUNT_OF(headings); i++)
        table_add_column(&table, COLUMN_NUMBER, headings[i]);
    table_add_column(&table, COLUMN_TEXT, "");
    arreach (trial, tuning->trials)
        if (trial->rounds || trial == tuning->trials)
            add_row(&table, tuning, trial);
    arreach (trial, tuning->trials)
        if (!trial->rounds && trial != tuning->trials)
            add_row(&table, tuning, trial);
    table_finish(&table, out, 0);

    if (arrlen(tuning->trials[0].rounds) > 1)
        paragraph_print(out, terminal_columns(out),
                        "Intervals are at %.0f%%. The time of a single run is only a hint.%s",
                        100 * (1 - 2 * tuning_risk(tuning)),
                        tuning_best(tuning, VERDICT_GAIN) ? " * marks what is worth having." : "");
}

static void print_heading(FILE *out, const struct tuning *tuning)
{
    struct setting own = setting_empty();
    own.values[KNOB_MINOR_HEAP] = tuning->trials[0].screening.in_force.values[KNOB_MINOR_HEAP];
    own.values[KNOB_SPACE_OVERHEAD] =
        tuning->trials[0].screening.in_force.values[KNOB_SPACE_OVERHEAD];
    char *text = setting_to_variable(&own, NULL);
    fprintf(out, "%zu run%s in %s    yours: %s    memory limit %s\n\n", tuning->runs,
            tuning->runs == 1 ? "" : "s", figure_duration(tuning->elapsed_ns).text, text,
            figure_bytes(tuning->max_bytes).text);
    free(text);
}

static void print_advice(FILE *out, const struct tune_result *result, const struct trial *advice)
{
    const struct tuning *tuning = result->tuning;
    bool is_for_cpu = tuning->goal == GOAL_CPU;
    struct estimate ratio = trial_ratio(advice, tuning->trials, tuning->goal, tuning_risk(tuning));
    paragraph_print(out, terminal_columns(out),
                    "%s by %.0f%% (%.0f%% to %.0f%%), in %.1f times the memory, with either of:",
                    is_for_cpu ? "CPU time falls" : "The p99 pause falls", 100 * (1 - ratio.value),
                    100 * (1 - ratio.high), 100 * (1 - ratio.low),
                    advice->peak_bytes / tuning->trials[0].peak_bytes);

    struct setting in_code = tuning_gc_set(tuning, advice);
    char *call = setting_to_ocaml(&in_code);
    char *value = setting_to_variable(&advice->asked, result->own_variable);
    char *quoted = text_command_line((char *[]){value, NULL});
    char *printable = text_printable(quoted);
    fprintf(out, "OCAMLRUNPARAM=%s\n%s\n", printable, call);
    free(printable);
    free(quoted);
    free(value);
    free(call);
}

void tune_result_print_text(FILE *out, const struct tune_result *result)
{
    const struct tuning *tuning = result->tuning;
    if (tuning->trials) {
        print_heading(out, tuning);
        print_table(out, tuning);
        fputc('\n', out);
    }
    char **notes = tune_result_notes(result);
    arreach (note, notes) {
        paragraph_print(out, terminal_columns(out), "%s", *note);
        free(*note);
    }
    if (notes)
        fputc('\n', out);
    arrfree(notes);

    const struct trial *advice = tuning_best(tuning, VERDICT_GAIN);
    if (advice)
        print_advice(out, result, advice);
    else
        fputs("no clear gain\n", out);
}
