#include "output/json/check.h"

#include "base/containers.h"
#include "output/json/values.h"

#include <math.h>

enum { SCHEMA = 1, SIGNIFICANT_DIGITS = 12 };

static json_t *culprits_of(const struct verdict *verdict)
{
    json_t *rows = json_array();
    arreach (culprit, verdict->culprits) {
        const struct group *place = &culprit->place;
        json_array_append_new(rows,
                              json_pack("{ss ss? so ss? so so so}", "function", place->name, "file",
                                        place->file, "line",
                                        json_whole(place->file ? (double)place->line : NAN), "via",
                                        place->via, "baseline", json_whole(culprit->change.before),
                                        "used", json_whole(culprit->change.after), "error",
                                        json_whole(culprit->change.error)));
    }
    return rows;
}

static json_t *verdict_of(const struct verdict *verdict)
{
    static const char *const outcomes[] = {
        [VERDICT_OK] = "ok", [VERDICT_UNSURE] = "unsure", [VERDICT_OVER] = "over"};
    static const char *const units[] = {[BUDGET_WORDS] = "words",
                                        [BUDGET_BYTES] = "bytes",
                                        [BUDGET_COUNT] = "count",
                                        [BUDGET_NS] = "nanoseconds",
                                        [BUDGET_SHARE] = "share"};
    static const char *const bases[] = {[BASIS_EXACT] = "exact",
                                        [BASIS_PACED] = "counted",
                                        [BASIS_ESTIMATE] = "estimate",
                                        [BASIS_TIMED] = "timed"};
    const struct budget *budget = &verdict->budget;
    json_t *(*number)(double) = budget->unit == BUDGET_SHARE ? json_number : json_whole;
    return json_pack("{ss ss ss ss so so so so so so}", "budget", verdict->text, "outcome",
                     outcomes[verdict->outcome], "unit", units[budget->unit], "basis",
                     bases[verdict->spending.basis], "baseline", number(verdict->baseline), "used",
                     number(verdict->spending.value), "limit", number(verdict->limit), "error",
                     number(verdict->error), "with_callees",
                     number(budget->function ? verdict->spending.with_callees : NAN), "lines",
                     culprits_of(verdict));
}

void check_json_write(FILE *out, const struct check_report *report)
{
    json_t *budgets = json_array();
    arreach (verdict, report->verdicts)
        json_array_append_new(budgets, verdict_of(verdict));
    json_t *root =
        json_pack("{si sb sb so so}", "schema", SCHEMA, "has_passed", check_has_passed(report),
                  "has_program_succeeded", !verdict_failed_process(report->analysis->profile),
                  "budgets", budgets, "notes", json_notes(check_notes(report)));
    json_dumpf(root, out, JSON_INDENT(1) | JSON_REAL_PRECISION(SIGNIFICANT_DIGITS));
    fputc('\n', out);
    json_decref(root);
}
