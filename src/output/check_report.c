#include "output/check_report.h"

#include "base/containers.h"
#include "output/figure.h"
#include "output/notes.h"

#include <inttypes.h>

bool check_has_passed(const struct check_report *report)
{
    arreach (verdict, report->verdicts)
        if (verdict->outcome == VERDICT_OVER)
            return false;
    return !report->needs_success || !verdict_failed_process(report->analysis->profile);
}

/* A program that failed early allocates little. */
static char *describe_failure(const struct process *process, const char *lead, const char *remedy)
{
    if (process->end == END_UNKNOWN)
        return memory_format("%s was not seen to end.%s", lead, remedy);
    return memory_format("%s ended with %s %" PRIu64 ", perhaps before its work was done.%s", lead,
                         process->end == END_SIGNALED ? "signal" : "status", process->end_code,
                         remedy);
}

static void add_warnings(char ***notes, const struct check_report *report,
                         const struct verdict *verdict)
{
    const struct budget *budget = &verdict->budget;
    const struct spending *spending = &verdict->spending;
    if (verdict_covers_little(verdict))
        arrput(*notes,
               memory_format("Warning: %s covers %s of what %s causes; the rest is in its "
                             "callees. To guard it all: total-%s:%s",
                             verdict->text,
                             figure_percent(spending->value / spending->with_callees).text,
                             budget->function, budget_metric_name(budget), budget->function));
    if (verdict->outcome != VERDICT_UNSURE)
        return;
    char *advice = notes_more_samples(report->analysis);
    arrput(*notes,
           memory_format("Warning: cannot tell whether %s holds. %s", verdict->text, advice));
    free(advice);
}

char **check_notes(const struct check_report *report)
{
    char **notes = notes_missing(report->analysis);
    arreach (verdict, report->verdicts)
        add_warnings(&notes, report, verdict);
    const struct process *failed = verdict_failed_process(report->analysis->profile);
    if (failed && report->needs_success)
        arrput(notes, describe_failure(failed, "FAILED: the program", ""));
    else if (failed && failed->end != END_UNKNOWN)
        arrput(notes, describe_failure(failed, "Warning: the program",
                                       " To fail on that: --require-success"));
    failed = report->baseline ? verdict_failed_process(report->baseline->profile) : NULL;
    if (failed && failed->end != END_UNKNOWN)
        arrput(notes, describe_failure(failed, "Warning: the baseline's program", ""));
    return notes;
}
