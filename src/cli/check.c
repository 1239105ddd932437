#include "output/text/check.h"
#include "base/containers.h"
#include "base/macros.h"
#include "base/text.h"
#include "cli/input.h"
#include "output/json/check.h"
#include "output/notes.h"
#include "profile/file.h"
#include "symbols/function_names.h"

#include <string.h>
#include <sys/stat.h>

enum { STATUS_FAILED = 1 };

static bool blame_budget(const char *text, struct error *err)
{
    struct error cause = *err;
    return error_set(err, "--max %s: %s", text, cause.message);
}

static bool parse(struct check_report *out, const struct arguments *arguments, struct error *err)
{
    out->needs_success = flag_text(arguments, "require-success");
    arreach (given, arguments->flags) {
        struct verdict verdict = {0};
        if (strcmp(given->flag->name, "max") != 0)
            continue;
        if (!budget_parse(&verdict.budget, given->value, err))
            return blame_budget(given->value, err);
        verdict.text = text_printable(given->value);
        arrput(out->verdicts, verdict);
        if (verdict.budget.relation != LIMIT_ABSOLUTE && !flag_text(arguments, "baseline"))
            return error_set(err, "--max %s: a limit with + is relative, and needs --baseline FILE",
                             given->value);
    }
    if (!out->verdicts)
        return error_set(err, "give a budget, such as --max total-words:Parser.parse=%s",
                         flag_text(arguments, "baseline") ? "+10%" : "2M");
    if (flag_text(arguments, "json") && flag_text(arguments, "markdown"))
        return error_set(err, "--json and --markdown are two formats; choose one");
    if (arguments->operand_count > 1)
        return error_set(err, "check reads one profile, and each budget needs its own --max");
    return true;
}

static bool check_usable(const struct input *input, const struct verdict *verdicts,
                         struct error *err)
{
    if (!input->profile.session.is_finished)
        return error_set(err,
                         "%s holds only part of a run, which would pass any budget too easily; "
                         "record it again",
                         input->path);
    arreach (verdict, verdicts) {
        enum metric needed = budget_needs(&verdict->budget);
        if (needed != METRIC_COUNT && !input_require(input, needed, err))
            return blame_budget(verdict->text, err);
    }
    return true;
}

/* A profile names only what allocated, so the rest is looked up in the programs that it is of. */
static bool check_defined(const struct budget *budget, const struct profile *profile,
                          struct error *err)
{
    if (budget_is_in_profile(budget, profile))
        return true;
    bool *is_read = memory_zeroed(arrlenu(profile->strings), sizeof *is_read);
    char **names = NULL;
    arreach (process, profile->processes) {
        const char *path = profile->strings[process->program];
        uint64_t ran_unix_ns = profile->session.started_unix_ns + process->end_ns;
        struct stat status;
        if (process->status == PROCESS_LINES && !is_read[process->program] &&
            stat(path, &status) == 0 &&
            (uint64_t)status.st_mtim.tv_sec * NS_PER_S + (uint64_t)status.st_mtim.tv_nsec <=
                ran_unix_ns) {
            is_read[process->program] = true;
            function_names_add(&names, path);
        }
    }
    bool ok = budget_check_defined(budget, profile, names, err);
    notes_free(names);
    free(is_read);
    return ok;
}

static bool judge(struct check_report *report, const struct arguments *arguments, struct error *err)
{
    arreach (verdict, report->verdicts)
        if (!check_defined(&verdict->budget, report->analysis->profile, err) ||
            !verdict_judge(verdict, report->analysis, report->baseline, err))
            return blame_budget(verdict->text, err);
    if (flag_text(arguments, "json"))
        check_json_write(stdout, report);
    else
        check_text_write(stdout, report, flag_text(arguments, "markdown"));
    return output_flush(stdout, "the verdict", err);
}

static bool judge_with_baseline(struct check_report *report, const struct arguments *arguments,
                                struct error *err)
{
    const char *path = flag_text(arguments, "baseline");
    struct input baseline;
    if (!path)
        return judge(report, arguments, err);
    if (!input_open(&baseline, path, arguments, err))
        return false;
    report->baseline = &baseline.analysis;
    bool ok = check_usable(&baseline, report->verdicts, err) && judge(report, arguments, err);
    report->baseline = NULL;
    input_close(&baseline);
    return ok;
}

static int check_main(const struct arguments *arguments)
{
    struct error err;
    struct input input;
    struct check_report report = {.analysis = &input.analysis};
    bool has_passed = false;
    bool ok = parse(&report, arguments, &err) &&
              input_open(&input, arguments->operands[0], arguments, &err);
    if (ok) {
        ok = check_usable(&input, report.verdicts, &err) &&
             judge_with_baseline(&report, arguments, &err);
        has_passed = check_has_passed(&report);
        input_close(&input);
    }
    arreach (verdict, report.verdicts)
        verdict_free(verdict);
    arrfree(report.verdicts);
    if (!ok)
        return command_fail(arguments, &err);
    return has_passed ? 0 : STATUS_FAILED;
}

static const struct flag check_flags[] = {
    {"max", 0, "METRIC[:FUNCTION]=LIMIT", "a budget; may be repeated"},
    {"baseline", 0, "FILE",
     "an earlier profile, for limits such as +10% or +2k and to say what grew"},
    {"require-success", 0, NULL, "also fail unless the program exited with 0"},
    {"json", 0, NULL, "print the result as one JSON object"},
    {"markdown", 0, NULL, "print it as Markdown, for a pull request"},
    {0},
};

const struct command check_command = {
    .name = "check",
    .summary = "hold a profile to a budget, for CI",
    .usage = "[OPTION...] --max METRIC[:FUNCTION]=LIMIT... [FILE]",
    .description =
        "Reads FILE, or " PROFILE_DEFAULT_PATH ". Exits with 0 if every budget holds, 1 if one is\n"
        "exceeded, and 2 on error, as for a function that the program does not have.\n\n"
        "FUNCTION may be a module. Its figure is for its own lines; put total- before the\n"
        "metric to add an estimate of its callees. The metrics:\n\n"
        "  words, minor-words, direct-words   a limit is 2M, or a size such as 16MB\n"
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
