#include "base/containers.h"
#include "cli/input.h"
#include "cli/report_options.h"
#include "output/export/callgrind.h"
#include "output/export/folded.h"
#include "output/export/metrics.h"
#include "output/export/pprof.h"
#include "output/export/trace.h"
#include "output/figure.h"
#include "output/notes.h"
#include "profile/file.h"

#include <string.h>
#include <unistd.h>

#define FORMAT_CHOICES "pprof|callgrind|folded|trace"

enum format { FORMAT_PPROF, FORMAT_CALLGRIND, FORMAT_FOLDED, FORMAT_TRACE };

enum { BY_DEFAULT = -1, BY_STACK, BY_HOLDER };

struct request {
    int format, by;
    const char *path;
    bool has_metric;
    enum metric metric;
};

static bool can_be_holders(const struct request *request)
{
    return !request->has_metric &&
           (request->format == FORMAT_PPROF || request->format == FORMAT_FOLDED);
}

static bool parse(struct request *out, const struct arguments *arguments, struct error *err)
{
    *out = (struct request){.path = flag_text(arguments, "output"),
                            .has_metric = flag_text(arguments, "metric"),
                            .metric = METRIC_WORDS,
                            .by = BY_DEFAULT};
    if (!flag_choice(arguments, "by", &out->by, err) ||
        !flag_choice(arguments, "format", &out->format, err) ||
        !flag_metric(arguments, "metric", &out->metric, err))
        return false;
    if (!flag_text(arguments, "format"))
        return error_set(err, "choose a format with --format " FORMAT_CHOICES);
    if (!out->path)
        return error_set(err, "name the file to write with -o, or standard output with -o -");
    if (arguments->operand_count > 1)
        return error_set(err, "export reads one profile; to add several up, use gcblame merge");
    if (out->has_metric && out->format == FORMAT_TRACE)
        return error_set(err, "a trace holds pauses, not a metric by stack; leave --metric out");
    if (out->by == BY_HOLDER && !can_be_holders(out))
        return error_set(err, "holders go in the formats pprof and folded, without --metric");
    return true;
}

static void write_format(FILE *out, const struct analysis *analysis, const struct request *request)
{
    enum metric metrics[METRIC_COUNT] = {request->metric};
    size_t count = request->has_metric ? 1 : export_metrics_measured(metrics, analysis);
    if (request->format == FORMAT_PPROF) {
        pprof_write(out, analysis, &(struct pprof_options){metrics, count, .has_command = true});
    } else if (request->format == FORMAT_CALLGRIND) {
        callgrind_write(out, analysis, metrics, count);
    } else if (request->format == FORMAT_FOLDED) {
        folded_write(out, analysis, request->metric);
    } else {
        uint64_t missing = trace_write(out, analysis);
        if (missing)
            fprintf(stderr, "Missing: spans for %s, which came too fast to keep one by one.\n",
                    figure_plural(missing, "pause").text);
    }
    char **notes = notes_missing(analysis);
    arreach (note, notes)
        fprintf(stderr, "%s\n", *note);
    notes_free(notes);
}

static void write_holders(FILE *out, const struct profile *profile, const struct holders *holders,
                          int format)
{
    struct holder_frame *frames = holder_tree_make(profile, holders);
    if (format == FORMAT_PPROF)
        pprof_write_holders(out, profile, holders->shown, frames);
    else
        folded_write_holders(out, frames);
    holder_tree_free(frames);
    arreach (gap, profile->gaps)
        fprintf(stderr, "Missing: %s\n", profile->strings[gap->text]);
}

static bool write_file(const struct input *input, const struct holders *holders,
                       const struct request *request, struct error *err)
{
    bool is_holders =
        request->by == BY_HOLDER || (request->by == BY_DEFAULT && holders->shown &&
                                     !input->analysis.summary.has_lines && can_be_holders(request));
    if (is_holders && !holders->shown)
        return report_explain_no_snapshot(err);
    if (!is_holders &&
        (!input_require_recording(input, err) ||
         (request->format != FORMAT_TRACE && !input_require(input, request->metric, err))))
        return false;
    if (strcmp(request->path, "-") == 0 && request->format == FORMAT_PPROF && isatty(STDOUT_FILENO))
        return error_set(err, "a pprof profile is binary; send it to a file or a pipe");
    FILE *out = output_open(request->path, (const char *[]){input->path, NULL}, err);
    if (!out)
        return false;
    if (is_holders)
        write_holders(out, &input->profile, holders, request->format);
    else
        write_format(out, &input->analysis, request);
    return output_close(out, request->path, err);
}

static int export_main(const struct arguments *arguments)
{
    struct error err;
    struct request request;
    struct input input;
    if (!parse(&request, arguments, &err) ||
        !input_open_any(&input, arguments->operands[0], arguments, &err))
        return command_fail(arguments, &err);
    struct holders holders;
    holders_compute(&holders, &input.profile, &input.analysis.selection);
    bool ok = write_file(&input, &holders, &request, &err);
    holders_free(&holders);
    input_close(&input);
    return ok ? 0 : command_fail(arguments, &err);
}

static const struct flag export_flags[] = {
    {"format", 'f', FORMAT_CHOICES, "the format to write"},
    {"output", 'o', "OUT", "the file to write, or - for standard output"},
    {"metric", 0, METRIC_CHOICES,
     "write only this; by default folded has words, and pprof and callgrind have everything"},
    {"by", 0, "stack|holder",
     "with holder, write who holds the memory in a heap snapshot; that is the default for a "
     "profile of gcblame heap"},
    {0},
};

const struct command export_command = {
    .name = "export",
    .summary = "write a profile for pprof, KCachegrind, speedscope or a trace viewer",
    .usage = "--format FORMAT -o OUT [OPTION...] [FILE]",
    .description = "Reads FILE, or " PROFILE_DEFAULT_PATH ". The formats:\n\n"
                   "  pprof      stacks with every metric, for go tool pprof\n"
                   "  callgrind  lines and calls, for KCachegrind and callgrind_annotate\n"
                   "  folded     stacks with one metric, for speedscope and flamegraph.pl\n"
                   "  trace      a span for each pause and domain, as Chrome's trace JSON",
    .flags = {export_flags, selection_flags},
    .main = export_main,
};
