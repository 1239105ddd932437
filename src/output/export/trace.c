#include "output/export/trace.h"

#include "analysis/callers.h"
#include "analysis/pauses.h"
#include "base/containers.h"
#include "base/macros.h"
#include "output/json/values.h"
#include "output/notes.h"

#include <math.h>

/* Enough for nanoseconds in a recording of eleven days. */
enum { SIGNIFICANT_DIGITS = 15 };

/* Above every pid of Linux. */
enum { FIRST_SPARE_ID = 1 << 22 };

struct tracer {
    FILE *out;
    double unread_words; /* a rate of allocation spans from one collection to another */
    uint64_t unread_ns;
    const struct analysis *analysis;
    struct callers callers;
    bool has_events;
    json_int_t next_spare_id;
    struct {
        uint64_t key;
        bool value;
    } * used_pids;
    json_int_t pid; /* of the process being written */
    struct {
        uint64_t key; /* domain */
        json_int_t value;
    } * tids;
};

static void write_json(FILE *out, json_t *value)
{
    json_dumpf(value, out, JSON_COMPACT | JSON_REAL_PRECISION(SIGNIFICANT_DIGITS));
    json_decref(value);
}

static json_t *microseconds(uint64_t ns)
{
    return json_number((double)ns / 1e3);
}

static json_t *event_of(const struct tracer *tracer, const char *phase, const char *name,
                        json_int_t tid, uint64_t at_ns, json_t *args)
{
    return json_pack("{ss ss ss sI sI so so}", "ph", phase, "name", name, "cat", "gc", "pid",
                     tracer->pid, "tid", tid, "ts", microseconds(at_ns), "args", args);
}

static void write_event(struct tracer *tracer, json_t *event)
{
    fputs(tracer->has_events ? ",\n" : "\n", tracer->out);
    tracer->has_events = true;
    write_json(tracer->out, event);
}

/* Perfetto takes a thread id to be unique in the whole trace. */
static json_int_t tid_of(struct tracer *tracer, uint64_t domain)
{
    if (hmgeti(tracer->tids, domain) < 0) {
        json_int_t tid = domain ? tracer->next_spare_id++ : tracer->pid;
        hmput(tracer->tids, domain, tid);
        write_event(tracer,
                    event_of(tracer, "M", "thread_name", tid, 0,
                             json_pack("{so}", "name", json_sprintf("domain %lu", domain))));
    }
    return hmget(tracer->tids, domain);
}

/* A pid comes twice after an exec, or in a merged profile. */
static void begin_process(struct tracer *tracer, const struct process *process)
{
    bool is_free = process->pid > 0 && process->pid < FIRST_SPARE_ID &&
                   !hmget(tracer->used_pids, process->pid);
    hmput(tracer->used_pids, process->pid, true);
    tracer->pid = is_free ? (json_int_t)process->pid : tracer->next_spare_id++;
    hmfree(tracer->tids);
    tracer->unread_words = 0;
    tracer->unread_ns = 0;
    const char *command = tracer->analysis->profile->strings[process->command];
    write_event(tracer, event_of(tracer, "M", "process_name", tid_of(tracer, 0), 0,
                                 json_pack("{ss}", "name", command)));
}

static const char *name_of_pause(const struct pause *pause)
{
    const uint64_t *cpu_ns = pause->phase_cpu_ns;
    bool is_minor = pause->minor_collections || cpu_ns[PHASE_MINOR];
    bool is_major = pause->major_slices || cpu_ns[PHASE_MARK] || cpu_ns[PHASE_SWEEP];
    if (cpu_ns[PHASE_COMPACT])
        return "compaction";
    if (is_minor)
        return is_major ? "minor and major" : "minor";
    return is_major ? "major" : "sync";
}

static void write_pause(struct tracer *tracer, const struct pause *pause)
{
    const struct profile *profile = tracer->analysis->profile;
    json_t *args = json_pack("{ss sb so so so so}", "reason", gc_reason_name(pause->reason),
                             "is_follower", pause->is_follower != 0, "minor_collections",
                             json_whole((double)pause->minor_collections), "major_slices",
                             json_whole((double)pause->major_slices), "promoted_words",
                             json_whole((double)pause->promoted_words), "cpu_ns",
                             json_phases(pause->phase_cpu_ns, json_whole));
    json_object_set_new(args, "time", json_wall_clock(profile, pause->start_ns));
    if (pause->stack) {
        const struct frame *frame =
            profile_top_frame(profile, callers_find(&tracer->callers, pause->stack).stack);
        json_object_set_new(args, "function", json_profile_string(profile, frame->function));
        if (frame->file)
            json_object_set_new(args, "line",
                                json_sprintf("%s:%lu", profile->strings[frame->file], frame->line));
    }
    json_t *event = event_of(tracer, "X", name_of_pause(pause), tid_of(tracer, pause->domain),
                             pause->start_ns, args);
    json_object_set_new(event, "dur", microseconds(pause->wall_ns));
    write_event(tracer, event);
}

static void write_counter(struct tracer *tracer, const char *name, const char *unit, uint64_t at_ns,
                          double value)
{
    if (isfinite(value))
        write_event(tracer, event_of(tracer, "C", name, tracer->pid, at_ns,
                                     json_pack("{so}", unit, json_whole(value))));
}

/* A counter holds its value until the next: a rate goes at the start, a level at the end. */
static void write_counters(struct tracer *tracer, const struct interval *interval, bool is_last)
{
    const struct usage *usage = &interval->usage;
    struct totals totals = {0};
    totals_add_interval(&totals, interval);
    tracer->unread_words += totals_words(&totals);
    tracer->unread_ns += usage->end_ns - usage->start_ns;
    if (is_last || totals_have_read_words(&totals) ||
        tracer->analysis->profile->processes[usage->process].status == PROCESS_LINES) {
        write_counter(tracer, "allocation", "bytes/s", usage->end_ns - tracer->unread_ns,
                      tracer->unread_words * WORD_BYTES / ((double)tracer->unread_ns / NS_PER_S));
        tracer->unread_words = 0;
        tracer->unread_ns = 0;
    }
    write_counter(tracer, "GC", "% of CPU", usage->start_ns, 100 * totals_share_of_cpu(&totals));
    if (usage->heap_words)
        write_counter(tracer, "major heap", "bytes", usage->end_ns,
                      (double)usage->heap_words * WORD_BYTES);
}

/* Returns how many pauses are missing. */
static uint64_t write_pauses(struct tracer *tracer, const struct interval *interval)
{
    const bool *is_in_focus = tracer->analysis->is_stack_in_focus;
    uint64_t missing = 0;
    arreach (bucket, interval->pause_buckets)
        missing += bucket->pauses;
    arreach (pause, interval->pauses) {
        missing -= missing && !pause->is_follower;
        if (!is_in_focus || is_in_focus[pause->stack])
            write_pause(tracer, pause);
    }
    if (missing) {
        json_t *event =
            event_of(tracer, "i", "pauses left out", tracer->pid, interval->usage.end_ns,
                     json_pack("{so}", "pauses", json_whole((double)missing)));
        json_object_set_new(event, "s", json_string("p"));
        write_event(tracer, event);
    }
    return missing;
}

static json_t *other_data(const struct analysis *analysis)
{
    json_t *sentences = json_array();
    char **notes = notes_missing(analysis);
    arreach (note, notes)
        json_array_append_new(sentences, json_string(*note));
    notes_free(notes);
    return json_pack("{ss so so}", "version", "gcblame " GCBLAME_VERSION, "start_time",
                     json_wall_clock(analysis->profile, 0), "notes", sentences);
}

uint64_t trace_write(FILE *out, const struct analysis *analysis)
{
    struct tracer tracer = {.out = out, .analysis = analysis, .next_spare_id = FIRST_SPARE_ID};
    callers_init(&tracer.callers, analysis->profile, &analysis->selection);
    const struct interval **intervals = analysis->intervals;
    uint64_t missing = 0;
    fputs("{\"traceEvents\":[", out);
    for (size_t i = 0; i < arrlenu(intervals); i++) {
        uint64_t process = intervals[i]->usage.process;
        if (i == 0 || intervals[i - 1]->usage.process != process)
            begin_process(&tracer, &analysis->profile->processes[process]);
        /* A range that stops short of a collection has no rate for its end. */
        write_counters(&tracer, intervals[i],
                       !analysis->selection.to_ns && (i + 1 == arrlenu(intervals) ||
                                                      intervals[i + 1]->usage.process != process));
        missing += write_pauses(&tracer, intervals[i]);
        arreach (pause, pauses_ending_later(analysis, i))
            if (analysis_is_in_focus(analysis, pause->stack))
                write_pause(&tracer, pause);
    }
    fputs("\n],\"displayTimeUnit\":\"ms\",\"otherData\":", out);
    write_json(out, other_data(analysis));
    fputs("}\n", out);
    callers_free(&tracer.callers);
    hmfree(tracer.used_pids);
    hmfree(tracer.tids);
    return missing;
}
