#include "output/html/diff.h"
#include "base/text.h"
#include "cli/input.h"
#include "cli/report_options.h"
#include "output/json/diff.h"
#include "output/text/diff.h"
#include "output/text/table.h"

#include <stdlib.h>
#include <string.h>

enum { DEFAULT_TOP = 20 };

static bool parse(struct diff_report *out, const struct arguments *arguments, struct error *err)
{
    *out = (struct diff_report){.metric = METRIC_WORDS, .has_grouping = flag_text(arguments, "by")};
    int grouping = GROUP_BY_CALLER;
    uint64_t top = flag_text(arguments, "json") ? 0 : DEFAULT_TOP;
    if (!flag_choice(arguments, "by", &grouping, err) ||
        !flag_metric(arguments, "metric", &out->metric, err) ||
        !flag_count(arguments, "top", 0, UINT32_MAX, &top, err))
        return false;
    out->grouping = grouping;
    out->top = top ? top : SIZE_MAX;
    if (arguments->operand_count != 2)
        return error_set(err, "name two profiles: gcblame diff BEFORE AFTER");
    bool shapes_text = flag_text(arguments, "json") || out->has_grouping ||
                       flag_text(arguments, "metric") || flag_text(arguments, "top");
    if (shapes_text && flag_text(arguments, "html"))
        return error_set(
            err,
            "the page has every metric; with --html, leave out --json, --by, --metric and --top");
    return true;
}

static bool check_comparable(const struct input *before, const struct input *after,
                             enum metric metric, struct error *err)
{
    if (!input_require(before, metric, err) || !input_require(after, metric, err))
        return false;
    const struct profile *a = &before->profile;
    const struct profile *b = &after->profile;
    if (metric == METRIC_CPU &&
        strcmp(a->strings[a->session.cpu_event], b->strings[b->session.cpu_event]) != 0)
        return error_set(err, "%s and %s have samples of different events; record both alike",
                         before->path, after->path);
    return true;
}

static bool write_page(const char *path, const struct input *before, const struct input *after,
                       const struct diff_report *report, struct error *err)
{
    FILE *out = output_open(path, (const char *[]){before->path, after->path, NULL}, err);
    if (!out)
        return false;
    html_write_diff(out, report);
    return output_close(out, path, err);
}

static bool compare(const struct input *before, const struct input *after,
                    struct diff_report *report, const struct arguments *arguments,
                    struct error *err)
{
    bool needs_places = report->has_grouping || flag_text(arguments, "metric");
    if (needs_places && !check_comparable(before, after, report->metric, err))
        return false;
    char *names[] = {text_printable(before->path), text_printable(after->path)};
    report->before = (struct diff_side){names[0], &before->analysis};
    report->after = (struct diff_side){names[1], &after->analysis};
    bool ok = true;
    if (flag_text(arguments, "html"))
        ok = write_page(flag_text(arguments, "html"), before, after, report, err);
    else if (flag_text(arguments, "json"))
        diff_json_write(stdout, report);
    else
        diff_text_write(stdout, terminal_columns(stdout), report);
    free(names[0]);
    free(names[1]);
    return ok && output_flush(stdout, "the comparison", err);
}

static int diff_main(const struct arguments *arguments)
{
    struct error err;
    struct diff_report report;
    struct input before;
    struct input after;
    if (!parse(&report, arguments, &err) ||
        !input_open(&before, arguments->operands[0], arguments, &err))
        return command_fail(arguments, &err);
    bool ok = input_open(&after, arguments->operands[1], arguments, &err);
    if (ok) {
        ok = compare(&before, &after, &report, arguments, &err);
        input_close(&after);
    }
    input_close(&before);
    return ok ? 0 : command_fail(arguments, &err);
}

static const struct flag diff_flags[] = {
    /* In the order of enum grouping. */
    {"by", 0, "caller|line|function|module", "what a row is; the default is caller"},
    {"metric", 0, METRIC_CHOICES, "what to compare; the default is words"},
    {"top", 0, "N", "show at most N rows, or all of them for 0"},
    {"json", 0, NULL, "print the changes in every grouping as one JSON object"},
    {"html", 0, "PAGE", "write a differential flame graph to this file instead"},
    {0},
};

const struct command diff_command = {
    .name = "diff",
    .summary = "show what changed between two profiles, across a rebuild too",
    .usage = "[OPTION...] BEFORE AFTER",
    .description =
        "Compares the totals, then lists the places that changed, largest change first.\n"
        "Lines that moved within their function are matched. A row with no +/- is exact.\n"
        "An estimate is listed only if it changed by more than sampling could explain.",
    .flags = {diff_flags, selection_flags},
    .main = diff_main,
};
