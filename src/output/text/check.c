#include "output/text/check.h"

#include "base/containers.h"
#include "output/notes.h"
#include "output/text/markdown.h"
#include "output/text/view.h"

#include <math.h>

/* A function's callees are worth a remark once they add this much to its figure. */
#define MIN_CALLEE_RATIO 1.1

static struct figure in_unit(double value, enum budget_unit unit)
{
    if (isnan(value))
        return (struct figure){""};
    if (unit == BUDGET_NS)
        return figure_duration(value);
    if (unit == BUDGET_SHARE)
        return figure_percent(value);
    return unit == BUDGET_BYTES ? figure_bytes(value) : figure_count(value);
}

static void add_basis(struct table *table, const struct verdict *verdict)
{
    const struct spending *spending = &verdict->spending;
    bool is_close = verdict->budget.relation == LIMIT_ABSOLUTE &&
                    fabs(spending->value - verdict->limit) < 2 * verdict->error;
    if (spending->basis == BASIS_TIMED)
        table_add(table, "timed: varies from run to run");
    else if (spending->basis == BASIS_PACED)
        table_add(table, "counted: varies with GC settings");
    else if (spending->basis == BASIS_ESTIMATE && verdict->error > 0)
        table_add_format(table, "estimate: +/- %s%s",
                         in_unit(verdict->error, verdict->budget.unit).text,
                         is_close ? ", so another run may go the other way" : "");
    else if (spending->basis == BASIS_ESTIMATE)
        table_add(table, "estimate");
    else if (verdict->is_absent)
        table_add(table, "exact; it allocated nothing, or never ran");
    else if (spending->with_callees > MIN_CALLEE_RATIO * spending->value)
        table_add_format(table, "exact; about %s with callees",
                         figure_rounded(spending->with_callees).text);
    else
        table_add(table, "exact");
}

static void finish(struct table *table, FILE *out, bool is_markdown)
{
    if (is_markdown)
        markdown_finish_table(table, out);
    else
        table_finish(table, out, 0);
}

static void print_verdicts(FILE *out, const struct verdict *verdicts, bool is_markdown)
{
    struct table table = {0};
    table_add_column(&table, COLUMN_LABEL, "");
    table_add_column(&table, COLUMN_NAME, "budget");
    table_add_column(&table, COLUMN_NUMBER, "baseline");
    table_add_column(&table, COLUMN_NUMBER, "used");
    table_add_column(&table, COLUMN_NUMBER, "limit");
    table_add_column(&table, COLUMN_NUMBER, "over by");
    table_add_column(&table, COLUMN_LABEL, "");
    arreach (verdict, verdicts) {
        const char *outcomes[] = {[VERDICT_OK] = "ok",
                                  [VERDICT_UNSURE] = "unsure",
                                  [VERDICT_OVER] = is_markdown ? "**OVER**" : "OVER"};
        enum budget_unit unit = verdict->budget.unit;
        double excess = verdict->spending.value - verdict->limit;
        table_add(&table, outcomes[verdict->outcome]);
        table_add(&table, verdict->text);
        table_add(&table, in_unit(verdict->baseline, unit).text);
        table_add(&table, in_unit(verdict->spending.value, unit).text);
        table_add(&table, in_unit(verdict->limit, unit).text);
        table_add(&table, excess > 0 ? in_unit(excess, unit).text : "");
        add_basis(&table, verdict);
    }
    finish(&table, out, is_markdown);
}

static void print_culprits(FILE *out, const struct profile *profile, const struct verdict *verdict,
                           bool is_markdown)
{
    enum metric metric = budget_line_metric(&verdict->budget);
    fprintf(out, "\n%s, for ",
            verdict->have_culprits_grown ? "The lines that grew" : "The largest lines");
    if (is_markdown)
        markdown_print_literal(out, verdict->text);
    fprintf(out, "%s\n", is_markdown ? "" : verdict->text);
    struct table table = {0};
    table_add_column(&table, COLUMN_NUMBER, "baseline");
    table_add_column(&table, COLUMN_NUMBER, label_metric(profile, metric));
    table_add_column(&table, COLUMN_NUMBER, "+/-");
    view_add_line_columns(&table);
    enum budget_unit unit = metric == METRIC_GC_NS            ? BUDGET_NS
                            : metric == METRIC_OFF_HEAP_BYTES ? BUDGET_BYTES
                                                              : BUDGET_COUNT;
    arreach (culprit, verdict->culprits) {
        const struct change *change = &culprit->change;
        table_add(&table, in_unit(change->before, unit).text);
        table_add(&table, in_unit(change->after, unit).text);
        table_add(&table, change->error > 0 ? in_unit(change->error, unit).text : "");
        table_add(&table, culprit->place.name);
        view_add_place(&table, culprit->place.file, culprit->place.line);
        char *remark = label_remark(&culprit->place, metric);
        table_add(&table, remark);
        free(remark);
    }
    finish(&table, out, is_markdown);
}

void check_text_write(FILE *out, const struct check_report *report, bool is_markdown)
{
    print_verdicts(out, report->verdicts, is_markdown);
    bool has_culprits = false;
    arreach (verdict, report->verdicts) {
        if (verdict->culprits)
            print_culprits(out, report->analysis->profile, verdict, is_markdown);
        has_culprits |= verdict->culprits != NULL;
    }
    char **notes = check_notes(report);
    arreach (note, notes) {
        if (is_markdown || (has_culprits && note == notes))
            fputc('\n', out);
        if (is_markdown)
            markdown_print_literal(out, *note);
        else
            fprintf(out, "%s\n", *note);
    }
    notes_free(notes);
}
