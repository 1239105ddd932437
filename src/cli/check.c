#include "analysis/budget.h"
#include "base/containers.h"
#include "base/text.h"
#include "cli/input.h"
#include "output/figure.h"
#include "output/notes.h"
#include "output/text/table.h"
#include "profile/file.h"

#include <math.h>
#include <string.h>

enum { STATUS_OVER_BUDGET = 1 };

/* A function's callees are worth a remark once they add this much to its figure. */
#define MIN_CALLEE_RATIO 1.1

struct verdict {
    const char *text; /* as given to --max */
    struct budget budget;
    struct spending spending;
};

static bool blame_budget(const char *text, struct error *err)
{
    struct error cause = *err;
    return error_set(err, "--max %s: %s", text, cause.message);
}

static bool parse(struct verdict **out, const struct arguments *arguments, struct error *err)
{
    arreach (given, arguments->flags) {
        struct verdict verdict = {.text = given->value};
        if (!budget_parse(&verdict.budget, given->value, err))
            return blame_budget(given->value, err);
        arrput(*out, verdict);
    }
    if (!*out)
        return error_set(err, "give a budget, such as --max words:Parser.parse=2M");
    if (arguments->operand_count > 1)
        return error_set(err, "check reads one profile, and each budget needs its own --max");
    return true;
}

static bool measure(struct verdict *verdicts, const struct input *input, struct error *err)
{
    if (!input->profile.session.is_finished)
        return error_set(err,
                         "%s holds only part of a run, which would pass any budget too easily; "
                         "record it again",
                         input->path);
    arreach (verdict, verdicts) {
        enum metric needed = budget_needs(&verdict->budget);
        if ((needed != METRIC_COUNT && !input_require(input, needed, err)) ||
            !budget_measure(&verdict->spending, &verdict->budget, &input->analysis, err))
            return blame_budget(verdict->text, err);
    }
    return true;
}

static bool is_over(const struct verdict *verdict)
{
    return verdict->spending.value > verdict->budget.limit;
}

static struct figure in_unit(double value, enum budget_unit unit)
{
    if (unit == BUDGET_NS)
        return figure_duration(value);
    if (unit == BUDGET_SHARE)
        return figure_percent(value);
    return unit == BUDGET_BYTES ? figure_bytes(value) : figure_count(value);
}

static void add_basis(struct table *table, const struct verdict *verdict)
{
    const struct spending *spending = &verdict->spending;
    const struct budget *budget = &verdict->budget;
    bool is_close = fabs(spending->value - budget->limit) < 2 * spending->error;
    if (spending->basis == BASIS_TIMED)
        table_add(table, "timed: varies from run to run");
    else if (spending->basis == BASIS_PACED)
        table_add(table, "counted: varies with GC settings");
    else if (spending->basis == BASIS_ESTIMATE && spending->error > 0)
        table_add_format(table, "estimate: +/- %s%s", in_unit(spending->error, budget->unit).text,
                         is_close ? ", so another run may go the other way" : "");
    else if (spending->basis == BASIS_ESTIMATE)
        table_add(table, "estimate");
    else if (spending->with_callees > MIN_CALLEE_RATIO * spending->value)
        table_add_format(table, "exact; about %s with callees",
                         figure_rounded(spending->with_callees).text);
    else
        table_add(table, "exact");
}

/* A program that failed early allocates little. */
static void print_notes(const struct input *input)
{
    char **notes = notes_missing(&input->analysis);
    arreach (note, notes)
        puts(*note);
    notes_free(notes);
    arreach (process, input->profile.processes)
        if (process->is_launched && process->end_code)
            printf("Warning: the program ended with %s %lu, perhaps before its work was done.\n",
                   process->end == END_SIGNALED ? "signal" : "status", process->end_code);
}

/* Returns how many are over their limits. */
static size_t print_verdicts(const struct verdict *verdicts)
{
    struct table table = {0};
    table_add_column(&table, COLUMN_LABEL, "");
    table_add_column(&table, COLUMN_NAME, "budget");
    table_add_column(&table, COLUMN_NUMBER, "used");
    table_add_column(&table, COLUMN_NUMBER, "limit");
    table_add_column(&table, COLUMN_NUMBER, "over by");
    table_add_column(&table, COLUMN_TEXT, "");
    size_t over = 0;
    arreach (verdict, verdicts) {
        enum budget_unit unit = verdict->budget.unit;
        double excess = verdict->spending.value - verdict->budget.limit;
        char *text = text_printable(verdict->text);
        table_add(&table, is_over(verdict) ? "OVER" : "ok");
        table_add(&table, text);
        table_add(&table, in_unit(verdict->spending.value, unit).text);
        table_add(&table, in_unit(verdict->budget.limit, unit).text);
        table_add(&table, is_over(verdict) ? in_unit(excess, unit).text : "");
        add_basis(&table, verdict);
        free(text);
        over += is_over(verdict);
    }
    table_finish(&table, stdout, 0);
    return over;
}

static int check_main(const struct arguments *arguments)
{
    struct error err;
    struct verdict *verdicts = NULL;
    struct input input;
    size_t over = 0;
    bool ok = parse(&verdicts, arguments, &err) &&
              input_open(&input, arguments->operands[0], arguments, &err);
    if (ok) {
        ok = measure(verdicts, &input, &err);
        if (ok) {
            over = print_verdicts(verdicts);
            print_notes(&input);
            ok = output_flush(stdout, "the verdict", &err);
        }
        input_close(&input);
    }
    arreach (verdict, verdicts)
        budget_free(&verdict->budget);
    arrfree(verdicts);
    if (!ok)
        return command_fail(arguments, &err);
    return over ? STATUS_OVER_BUDGET : 0;
}

static const struct flag check_flags[] = {
    {"max", 0, "METRIC[:FUNCTION]=LIMIT", "a budget; may be repeated"},
    {0},
};

const struct command check_command = {
    .name = "check",
    .summary = "hold a profile to a budget, for CI",
    .usage = "--max METRIC[:FUNCTION]=LIMIT... [FILE]",
    .description =
        "Reads FILE, or " PROFILE_DEFAULT_PATH ". Exits with 0 if every budget holds, 1 if one is\n"
        "exceeded, and 2 on error, as for a function that is not in the profile.\n\n"
        "FUNCTION may be a module. Its figure is for its own lines; put total- before the\n"
        "metric to add an estimate of its callees. The metrics:\n\n"
        "  words, minor-words, direct-words   exact; a limit is 2M, or a size such as 16MB\n"
        "  off-heap                           exact bytes outside the heap\n"
        "  promoted, live, peak-live, boxed   words, mostly estimated\n"
        "  blame                              a function's estimated share of GC time\n"
        "  collections                        minor collections\n\n"
        "Of the whole program only:\n\n"
        "  cycles, heap                       major cycles, and the heap's peak size\n"
        "  gc, gc-time                        the GC's share of CPU (20%), its time (1.5s)\n"
        "  pause, p99                         the longest pause, the 99th percentile (5ms)",
    .flags = {check_flags},
    .main = check_main,
};
