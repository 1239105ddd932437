#include "profile/merge.h"

#include "base/containers.h"
#include "base/macros.h"

#include <string.h>

/* Where each thing of the later profile is in the sum. */
struct renumbering {
    uint64_t *strings;
    uint64_t *stacks;
    uint64_t first_process;
    uint64_t start_ns;
};

static void intern_tables(struct renumbering *to, struct profile *sum, const struct profile *later)
{
    to->strings = memory_zeroed(arrlenu(later->strings), sizeof *to->strings);
    for (size_t i = 1; i < arrlenu(later->strings); i++)
        to->strings[i] = profile_intern_string(sum, later->strings[i]);

    uint64_t *frames = memory_zeroed(arrlenu(later->frames), sizeof *frames);
    for (size_t i = 1; i < arrlenu(later->frames); i++) {
        struct frame frame = later->frames[i];
        frame.function = to->strings[frame.function];
        frame.file = to->strings[frame.file];
        frames[i] = profile_intern_frame(sum, frame);
    }
    to->stacks = memory_zeroed(arrlenu(later->stacks), sizeof *to->stacks);
    for (size_t i = 1; i < arrlenu(later->stacks); i++)
        to->stacks[i] = profile_intern_stack(sum, frames[later->stacks[i].frame],
                                             to->stacks[later->stacks[i].caller]);
    free(frames);
}

static struct process moved_process(struct process process, const struct renumbering *to)
{
    process.program = to->strings[process.program];
    process.command = to->strings[process.command];
    process.ocaml_version = to->strings[process.ocaml_version];
    process.reason = to->strings[process.reason];
    process.start_ns += to->start_ns;
    process.end_ns += to->start_ns;
    return process;
}

static void move_snapshot(struct interval *interval, const struct renumbering *to)
{
    arreach (holder, interval->holders) {
        for (struct root_name *root = holder->roots; root < holder->roots + HOLDER_NAMED_ROOTS;
             root++) {
            root->module = to->strings[root->module];
            root->function = to->strings[root->function];
            root->file = to->strings[root->file];
        }
    }
    arreach (held, interval->held) {
        held->function = to->strings[held->function];
        held->file = to->strings[held->file];
    }
}

static void move_interval(struct interval *interval, const struct renumbering *to)
{
    struct usage *usage = &interval->usage;
    usage->process += to->first_process;
    usage->start_ns += to->start_ns;
    usage->end_ns += to->start_ns;
    usage->census_ns += usage->census_ns ? to->start_ns : 0;
    arreach (words, interval->sites)
        words->site = to->stacks[words->site];
    arreach (sample, interval->samples) {
        sample->stack = to->stacks[sample->stack];
        sample->site = to->stacks[sample->site];
    }
    arreach (live, interval->live)
        live->stack = to->stacks[live->stack];
    arreach (dropped, interval->dropped_fibers)
        dropped->stack = to->stacks[dropped->stack];
    arreach (pause, interval->pauses) {
        pause->stack = to->stacks[pause->stack];
        pause->start_ns += to->start_ns;
    }
    arreach (trigger, interval->triggers)
        trigger->stack = to->stacks[trigger->stack];
    arreach (clue, interval->clues)
        clue->stack = to->stacks[clue->stack];
    arreach (samples, interval->cpu_samples)
        samples->stack = to->stacks[samples->stack];
    arreach (event, interval->events)
        event->event = to->strings[event->event];
    move_snapshot(interval, to);
}

static uint64_t length_ns(const struct profile *profile)
{
    uint64_t end_ns = profile->session.wall_ns;
    arreach (interval, profile->intervals)
        end_ns = MAX(end_ns, interval->usage.end_ns);
    return end_ns;
}

static uint64_t joined_command(struct profile *sum, const char *command)
{
    static const char others[] = " (and other commands)";
    const char *first = sum->strings[sum->session.command];
    if (strcmp(first, command) == 0 || strstr(first, others))
        return sum->session.command;
    char *joined = memory_format("%s%s", first, others);
    uint64_t index = profile_intern_string(sum, joined);
    free(joined);
    return index;
}

static void merge_sessions(struct profile *sum, const struct profile *later,
                           const struct renumbering *to)
{
    struct session *session = &sum->session;
    const struct session *added = &later->session;
    if (!session->has_lines != !added->has_lines)
        profile_add_gap(sum, "Some of the merged profiles have totals but no lines.");
    if (!session->cpu_samples_hz != !added->cpu_samples_hz)
        profile_add_gap(sum, "Some of the merged profiles have no CPU samples.");
    if (!session->cpu_samples_hz) {
        session->cpu_samples_hz = added->cpu_samples_hz;
        session->cpu_event = to->strings[added->cpu_event];
    }
    session->command = joined_command(sum, later->strings[added->command]);
    session->started_unix_ns = MIN(session->started_unix_ns, added->started_unix_ns);
    session->wall_ns = to->start_ns + length_ns(later);
    session->is_finished = session->is_finished && added->is_finished;
    session->is_merged = true;
    session->is_excerpt = session->is_excerpt || added->is_excerpt;
    session->has_lines = session->has_lines || added->has_lines;
    session->is_attached = session->is_attached || added->is_attached;
    session->sample_words = MAX(session->sample_words, added->sample_words);
}

bool profile_merge(struct profile *sum, struct profile *later, const char *name, struct error *err)
{
    const char *event = sum->strings[sum->session.cpu_event];
    const char *later_event = later->strings[later->session.cpu_event];
    if (sum->session.cpu_samples_hz && later->session.cpu_samples_hz &&
        strcmp(event, later_event) != 0)
        return error_set(err,
                         "%s has samples of %s, which cannot be added to samples of %s; record "
                         "each with the same options",
                         name, *later_event ? later_event : "CPU time",
                         *event ? event : "CPU time");

    struct renumbering to = {.first_process = arrlenu(sum->processes), .start_ns = length_ns(sum)};
    intern_tables(&to, sum, later);
    merge_sessions(sum, later, &to);
    arreach (gap, later->gaps)
        profile_add_gap(sum, "%s", later->strings[gap->text]);
    arreach (process, later->processes)
        arrput(sum->processes, moved_process(*process, &to));
    arreach (interval, later->intervals) {
        move_interval(interval, &to);
        arrput(sum->intervals, *interval);
    }
    arrfree(later->intervals);
    free(to.strings);
    free(to.stacks);
    return true;
}
