#include "cli/target.h"

#include "base/containers.h"

#include <string.h>

const struct flag target_flags[] = {
    {"pid", 'p', "PID", "attach to this running program, instead of starting one"},
    {"duration", 'd', "SECONDS", "with --pid: leave after this long (default: at Ctrl-C)"},
    {0},
};

const struct flag sampling_flags[] = {
    {"exact", 0, NULL, "count the words of every line (the default of record and run)"},
    {"sampled", 0, NULL,
     "estimate them, for much less CPU time, and patch no OCaml code (the default of top and "
     "serve)"},
    {"sample-words", 0, "WORDS",
     "sample about one allocation in this many words, whatever it costs (default: 30k, and fewer "
     "where sampling would take over 1% of the time, but more where few have been seen)"},
    {"seed", 0, "NUMBER", "repeat a run's samples exactly, if the program repeats itself too"},
    {0},
};

const struct flag cpu_flags[] = {
    {"cpu", 0, NULL, "also sample CPU time, with whole stacks"},
    {"cpu-rate", 0, "HZ",
     "take this many samples a second on each busy thread (default: 100); implies --cpu"},
    {"cpu-event", 0, "EVENT", "sample this event instead of CPU time; implies --cpu"},
    {0},
};

const struct flag event_flags[] = {
    {"events", 'e', "LIST",
     "count these events in the program and in each GC phase; takes perf's names, such as "
     "cache-misses,cycles,page-faults"},
    {0},
};

static bool parse_cpu(struct recorder_options *out, const struct arguments *arguments,
                      struct error *err)
{
    enum { HIGHEST_HZ = 5000 };
    out->cpu_event = flag_text(arguments, "cpu-event");
    if (flag_text(arguments, "cpu") || out->cpu_event)
        out->cpu_hz = RECORDER_DEFAULT_CPU_HZ;
    const char *events = out->events = flag_text(arguments, "events");
    if (events && !events[strspn(events, RECORDER_EVENT_SEPARATORS)])
        return error_set(err, "--events names no event; try --events page-faults,cache-misses");
    int lists = 0;
    arreach (given, arguments->flags)
        lists += given->flag == event_flags;
    if (lists > 1)
        return error_set(err, "--events was given more than once; join the names with commas");
    return flag_count(arguments, "cpu-rate", 1, HIGHEST_HZ, &out->cpu_hz, err);
}

static bool parse_running(struct recorder_options *out, const struct arguments *arguments,
                          struct error *err)
{
    enum { HIGHEST_PID = 1 << 22 }; /* the kernel's limit */
    if (arguments->operand_count > 0)
        return error_set(err, "both --pid and a program to start (%s) were given; choose one",
                         arguments->operands[0]);
    uint64_t pid = 0;
    if (!flag_count(arguments, "pid", 1, HIGHEST_PID, &pid, err) ||
        !flag_duration_ns(arguments, "duration", &out->duration_ns, err))
        return false;
    out->pid = (pid_t)pid;
    return out->duration_ns || !flag_text(arguments, "duration") ||
           error_set(err, "--duration must be more than 0; leave it out to stay until Ctrl-C");
}

static bool parse_launched(struct recorder_options *out, const struct arguments *arguments,
                           struct error *err)
{
    const char *name = arguments->command->name;
    if (arguments->operand_count == 0)
        return error_set(err,
                         "no program to profile; name one, as in: gcblame %s -- ./program, or "
                         "gcblame %s --pid PID",
                         name, name);
    out->command = arguments->operands;
    return !flag_text(arguments, "duration") ||
           error_set(err, "--duration needs --pid; a program that gcblame starts is profiled "
                          "until it ends");
}

static bool parse_mode(struct recorder_options *out, const struct arguments *arguments,
                       struct error *err)
{
    bool is_exact = flag_text(arguments, "exact"), is_sampled = flag_text(arguments, "sampled");
    out->is_sampled = is_sampled || (out->is_sampled && !is_exact);
    if (is_exact && is_sampled)
        return error_set(err, "both --exact and --sampled were given; choose one");
    return !is_exact || recorder_counts_exactly() ||
           error_set(err, "--exact is not available on this CPU; leave it out, and words are "
                          "sampled, with exact totals");
}

bool target_parse(struct recorder_options *out, const struct arguments *arguments,
                  struct error *err)
{
    if (!(flag_text(arguments, "pid") ? parse_running : parse_launched)(out, arguments, err))
        return false;
    return parse_mode(out, arguments, err) &&
           flag_count(arguments, "sample-words", 100, 50000000, &out->sample_words, err) &&
           flag_count(arguments, "seed", 1, UINT32_MAX, &out->seed, err) &&
           parse_cpu(out, arguments, err);
}

/* A wrapper script is not OCaml either, but the reason of the program inside it says more. */
static const struct process *most_telling(const struct profile *profile)
{
    const struct process *chosen = profile->processes;
    arreach (process, profile->processes)
        if (strcmp(profile->strings[process->reason], RECORDER_NOT_OCAML) != 0)
            chosen = process;
    return chosen;
}

int target_exit_status(const struct arguments *arguments, const struct profile *profile,
                       const struct recorder_result *result)
{
    if (result->has_profiled)
        return result->exit_status;
    const struct process *process = most_telling(profile);
    const char *reason = profile->strings[process->reason];
    struct error err;
    error_set(&err, "nothing was profiled. %s: %s%s", profile->strings[process->program], reason,
              strcmp(reason, RECORDER_NOT_OCAML) == 0
                  ? ", and it started none. An OCaml program must export its symbols, as ocamlopt "
                    "makes it by default; a static one must be the command itself"
                  : "");
    int own_status = command_fail(arguments, &err);
    return result->exit_status ? result->exit_status : own_status;
}
