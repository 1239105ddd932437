#include "cli/report_options.h"

#include "base/containers.h"
#include "output/json/report.h"
#include "output/text/report.h"
#include "output/text/table.h"

#include <errno.h>
#include <string.h>

const struct flag selection_flags[] = {
    {"focus", 0, "NAME",
     "count only what happens under this function or module, or in this program"},
    {"from", 0, "SECONDS", "leave out what came before this time in the recording"},
    {"to", 0, "SECONDS", "leave out what came after it"},
    {"library", 0, "PATTERN",
     "charge this module's cost to its callers, as the standard library's is; a wildcard such as "
     "'Base*' or 'vendor/*' matches functions and files; may be repeated"},
    {"own", 0, "PATTERN", "count this dependency as your own code; '*' for all; may be repeated"},
    {0},
};

const struct flag report_flags[] = {
    {"by", 0, "caller|line|function|module|stack|trigger|pause|live|boxed|cpu|cost|holder",
     "the view; the default is caller"},
    {"sort", 0, METRIC_CHOICES, "what ranks the rows; each view has its own default"},
    {"top", 0, "N", "show at most N rows, or all of them for 0"},
    {"invert", 0, NULL,
     "with --by stack: start where the cost is, or at the --focus, and list the callers"},
    {"json", 0, NULL, "print every view as one JSON object"},
    {"editor", 0, NULL, "print the rows as file:line:column: message, for an editor's error list"},
    {0},
};

/* In the order of METRIC_CHOICES. */
static const enum metric chosen_metrics[] = {
    METRIC_GC_NS,
    METRIC_WORDS,
    METRIC_PROMOTED_WORDS,
    METRIC_LIVE_WORDS,
    METRIC_BOXED_WORDS,
    METRIC_OFF_HEAP_BYTES,
    METRIC_CPU,
    METRIC_MINOR_COLLECTIONS,
};

bool flag_metric(const struct arguments *arguments, const char *name, enum metric *out,
                 struct error *err)
{
    int choice = -1;
    bool ok = flag_choice(arguments, name, &choice, err);
    if (choice >= 0)
        *out = chosen_metrics[choice];
    return ok;
}

bool selection_parse(struct selection *out, const struct arguments *arguments, struct error *err)
{
    *out = (struct selection){.focus = flag_text(arguments, "focus")};
    if (!flag_duration_ns(arguments, "from", &out->from_ns, err) ||
        !flag_duration_ns(arguments, "to", &out->to_ns, err))
        return false;
    if (flag_text(arguments, "to") && out->to_ns <= out->from_ns)
        return error_set(err, "--to must be later than %s",
                         flag_text(arguments, "from") ? "--from" : "the start");
    if (out->focus && !*out->focus)
        return error_set(err, "--focus takes a function, a module or a program, not nothing");
    arreach (given, arguments->flags) {
        if (strcmp(given->flag->name, "library") == 0)
            arrput(out->libraries, given->value);
        if (strcmp(given->flag->name, "own") == 0)
            arrput(out->own, given->value);
    }
    return true;
}

void selection_free(struct selection *selection)
{
    arrfree(selection->libraries);
    arrfree(selection->own);
}

bool report_options_parse(struct report_options *out, const struct arguments *arguments,
                          struct error *err)
{
    *out = (struct report_options){0};
    out->is_inverted = flag_text(arguments, "invert");
    int view = out->is_inverted ? VIEW_STACK : VIEW_CALLER;
    if (!flag_choice(arguments, "by", &view, err) ||
        !flag_metric(arguments, "sort", &out->sort, err) ||
        !flag_count(arguments, "top", 0, UINT32_MAX, &out->top, err))
        return false;
    if (flag_text(arguments, "json") && flag_text(arguments, "editor"))
        return error_set(err, "--json and --editor are two formats; choose one");
    if (out->is_inverted && view != VIEW_STACK)
        return error_set(err, "--invert is for the call tree; use it with --by stack");

    out->view = view;
    out->has_sort = flag_text(arguments, "sort") != NULL;
    if (flag_text(arguments, "top") && !out->top)
        out->top = UINT32_MAX;
    if (flag_text(arguments, "json"))
        out->format = REPORT_JSON;
    if (flag_text(arguments, "editor"))
        out->format = REPORT_EDITOR;
    return selection_parse(&out->selection, arguments, err);
}

void report_options_free(struct report_options *options)
{
    selection_free(&options->selection);
}

bool report_print(FILE *out, const struct profile *profile, const struct report_options *options,
                  struct error *err)
{
    struct analysis analysis;
    if (!analysis_run(&analysis, profile, &options->selection, err))
        return false;
    bool ok = true;
    if (options->format == REPORT_JSON)
        report_json_write(out, &analysis, options);
    else
        ok = report_text_write(out, terminal_columns(out), &analysis, options, err);
    analysis_free(&analysis);
    if (ok && (fflush(out) != 0 || ferror(out)))
        return error_set(err, "cannot write the report: %s", strerror(errno));
    return ok;
}
