#include "base/containers.h"
#include "cli/tune_result.h"
#include "output/figure.h"
#include "tune/search.h"

#include <math.h>

#define NOTE(notes, ...) arrput(*(notes), memory_format(__VA_ARGS__))

static void note_own_run(const struct tuning *tuning, char ***notes)
{
    const struct trial *own = &tuning->trials[0];
    const struct run *run = &own->screening;
    if (run->exit_status != 0)
        NOTE(notes,
             "The command exits with status %d, with no setting changed. If that is a "
             "failure, these figures are not those of its real work.",
             run->exit_status);
    if (own->peak_bytes > tuning->max_bytes)
        NOTE(notes, "Your own setting takes %s, which is over the limit of %s.",
             figure_bytes(own->peak_bytes).text, figure_bytes(tuning->max_bytes).text);
    if (run->cost_ns[COST_EXPLICIT] > 0.05 * run->cpu_ns)
        NOTE(notes,
             "%s of CPU time goes to collections that the program asks for, which no "
             "setting changes. gcblame run names the callers.",
             figure_percent(run->cost_ns[COST_EXPLICIT] / run->cpu_ns).text);
}

static void note_parameters(const struct tuning *tuning, char ***notes)
{
    const struct setting *own = &tuning->trials[0].screening.in_force;
    struct setting overridden = setting_empty();
    struct setting dropped = setting_empty();
    for (int knob = 0; knob < KNOB_COUNT; knob++) {
        if (tuning->is_overridden[knob])
            overridden.values[knob] = own->values[knob];
        else if (tuning->is_dropped[knob])
            dropped.values[knob] = own->values[knob];
    }
    char *overridden_text = setting_to_variable(&overridden, NULL);
    char *dropped_text = setting_to_variable(&dropped, NULL);
    if (*overridden_text)
        NOTE(notes,
             "The program sets %s itself, which overrides OCAMLRUNPARAM. To try other "
             "values, change its call of Gc.set.",
             overridden_text);
    if (*dropped_text)
        NOTE(notes,
             "The program sets %s itself, but drops that when OCAMLRUNPARAM is set. The "
             "table holds each setting against the program's own tuning.",
             dropped_text);
    free(overridden_text);
    free(dropped_text);
}

static void note_rejections(const struct tuning *tuning, char ***notes)
{
    arreach (trial, tuning->trials) {
        char *setting = setting_to_variable(&trial->asked, NULL);
        if (trial->verdict == VERDICT_OTHER_STATUS)
            NOTE(notes, "%s is rejected: the command exited with status %d instead of %d.", setting,
                 trial->exit_status, tuning->trials[0].screening.exit_status);
        if (trial->verdict == VERDICT_OTHER_WORK)
            NOTE(notes,
                 "%s is rejected: the command allocated a very different amount, so it did "
                 "other work.",
                 setting);
        free(setting);
    }
}

static void note_lack_of_advice(const struct tuning *tuning, char ***notes)
{
    const struct trial *own = &tuning->trials[0];
    const struct trial *closest = tuning_best(tuning, VERDICT_UNCLEAR);
    double run_s = tuning_run_ns(tuning) / 1e9;
    if (tuning->ending == ENDING_NOTHING_TO_TRY) {
        NOTE(notes,
             "GC takes %s of CPU time, and no setting within %s of memory is expected to "
             "help.",
             figure_percent(own->screening.gc_ns / own->screening.cpu_ns).text,
             figure_bytes(tuning->max_bytes).text);
    } else if (tuning->ending != ENDING_OUT_OF_BUDGET) {
        return;
    } else if (arrlen(own->rounds) < SEARCH_MIN_ROUNDS) {
        NOTE(notes,
             "There were too few runs to confirm anything. Allow about 20, with --budget %.0fs.",
             ceil(20 * run_s));
    } else if (closest && trial_ratio(closest, own, tuning->goal, 0.5).value < 1) {
        char *setting = setting_to_variable(&closest->asked, NULL);
        NOTE(notes,
             "%s looks better, but within the noise. More runs may settle it: --budget "
             "%.0fs.",
             setting, ceil(3 * tuning->elapsed_ns / 1e9));
        free(setting);
    }
}

char **tune_result_notes(const struct tune_result *result)
{
    const struct tuning *tuning = result->tuning;
    char **notes = NULL;
    if (tuning->ending == ENDING_STOPPED)
        NOTE(&notes, "Interrupted: this is the result of the runs that had finished.");
    if (!tuning->trials)
        return notes;
    note_own_run(tuning, &notes);
    note_parameters(tuning, &notes);
    note_rejections(tuning, &notes);
    if (!tuning_best(tuning, VERDICT_GAIN))
        note_lack_of_advice(tuning, &notes);
    return notes;
}
