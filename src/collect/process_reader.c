#include "collect/process_reader.h"

#include "base/clock.h"
#include "base/containers.h"
#include "collect/levels.h"

#include <assert.h>
#include <string.h>
#include <unistd.h>

static const char overwritten[] = "it overwrote the memory that it shares with gcblame";

struct process *process_reader_row(const struct reader_context *context,
                                   const struct process_reader *reader)
{
    return &context->builder.profile->processes[reader->process];
}

const char *process_reader_name(const struct reader_context *context,
                                const struct process_reader *reader)
{
    return basename(
        context->builder.profile->strings[process_reader_row(context, reader)->program]);
}

void process_reader_add_domain(struct reader_context *context, struct process_reader *reader,
                               int memory, uint32_t number)
{
    if (!reader->runtime)
        return;
    struct domain_reader *domain =
        arrlen(reader->domains) < PROCESS_MAX_DOMAINS ? domain_reader_open(memory, number) : NULL;
    if (!domain) {
        process_reader_give_up(context, reader, "gcblame could not map the memory that it shares");
        return;
    }
    arrput(reader->domains, domain);
    process_reader_row(context, reader)->status =
        reader->counts_lines ? PROCESS_LINES : PROCESS_TOTALS;
}

static void close_domains(struct process_reader *reader)
{
    arreach (domain, reader->domains)
        domain_reader_close(*domain);
    arrfree(reader->domains);
    event_reader_free(&reader->events);
    struct interval unfinished = open_interval_take(&reader->interval);
    interval_free(&unfinished);
}

void process_reader_give_up(struct reader_context *context, struct process_reader *reader,
                            const char *reason)
{
    if (!reader->runtime)
        return;
    struct profile *profile = context->builder.profile;
    struct process *process = process_reader_row(context, reader);
    process->reason = profile_intern_string(profile, reason);
    if (reader->has_intervals)
        profile_add_gap(profile, "%s was profiled for only part of its run: %s.",
                        process_reader_name(context, reader), reason);
    else
        process->status = PROCESS_UNPROFILED;
    reader->runtime = NULL;
    close_domains(reader);
}

static bool drain_cpu(struct reader_context *context, struct process_reader *reader,
                      struct domain_reader *domain)
{
    struct cpu_destination to = {&context->cpu, &context->builder, &reader->interval, reader->pid};
    return !context->builder.profile->session.cpu_samples_hz ||
           cpu_reader_drain(&domain->cpu, &domain->shared->cpu, &to);
}

void process_reader_drain(struct reader_context *context, struct process_reader *reader)
{
    for (ptrdiff_t i = 0; i < arrlen(reader->domains); i++) {
        struct domain_reader *domain = reader->domains[i];
        context->has_busy_ring |= ring_is_busy(&domain->shared->ring, domain->ring_read_bytes);
        if (!domain_reader_drain(domain, &context->builder, &reader->interval) ||
            !drain_cpu(context, reader, domain))
            process_reader_give_up(context, reader, overwritten);
    }
}

/* Counters only grow, so the highest is the latest. Levels come from the newest view. */
static struct process_view latest_view(const struct process_reader *reader)
{
    struct process_view latest = reader->seen;
    arreach (domain, reader->domains) {
        uint64_t time_ns = __atomic_load_n(&(*domain)->shared->process.time_ns, __ATOMIC_ACQUIRE);
        struct process_view view = (*domain)->shared->process;
        latest.cpu_ns = MAX(latest.cpu_ns, view.cpu_ns);
        latest.minor_collections = MAX(latest.minor_collections, view.minor_collections);
        latest.major_cycles = MAX(latest.major_cycles, view.major_cycles);
        latest.compactions = MAX(latest.compactions, view.compactions);
        latest.heap_peak_words = MAX(latest.heap_peak_words, view.heap_peak_words);
        latest.peak_resident_bytes = MAX(latest.peak_resident_bytes, view.peak_resident_bytes);
        latest.last_resident_bytes = MAX(latest.last_resident_bytes, view.last_resident_bytes);
        if (time_ns > latest.time_ns) {
            latest.time_ns = time_ns;
            latest.heap_words = view.heap_words;
            memcpy(latest.parameters, view.parameters, sizeof view.parameters);
        }
    }
    return latest;
}

/* After an exec, its pid goes on for a program that may have no agent to say so. */
static bool has_left(const struct process_reader *reader)
{
    arreach (domain, reader->domains)
        if ((*domain)->shared->is_final && (*domain)->shared->is_leaving)
            return true;
    return reader->is_gone || reader->cpu_ceiling_ns;
}

/* The peak of a process from before the attach is not of this recording. */
static void fill_levels(const struct reader_context *context, struct process_reader *reader,
                        const struct process_view *view)
{
    struct resident resident =
        has_left(reader) || reader->replaced_ns
            ? (struct resident){view->last_resident_bytes, view->peak_resident_bytes}
            : levels_read_resident(reader->pid);
    if (!reader->seen_peak_bytes && context->builder.profile->session.is_attached)
        reader->seen_peak_bytes = resident.peak_bytes;
    levels_fill(&reader->interval.rows.usage, reader->domains, resident, &reader->seen_peak_bytes);
}

/* Only a parent can read the clock of a process once it is gone; then the agent's last word does.
 */
static uint64_t process_cpu_ns(struct process_reader *reader, uint64_t published_ns)
{
    arreach (row, reader->interval.rows.domains) {
        reader->measured_cpu_ns += row->finaliser_cpu_ns + row->agent_cpu_ns;
        for (int phase = 0; phase < PHASE_COUNT; phase++)
            reader->measured_cpu_ns += row->phase_cpu_ns[phase];
    }
    uint64_t read_ns = reader->cpu_ceiling_ns;
    if (!has_left(reader))
        read_ns = clock_ns(reader->cpu_clock);
    return MAX(MAX(read_ns, published_ns), reader->cpu_before_ns + reader->measured_cpu_ns);
}

static bool fill_usage(struct reader_context *context, struct process_reader *reader,
                       uint64_t now_ns)
{
    struct process_view view = latest_view(reader), *seen = &reader->seen;
    if (view.cpu_ns / PROCESS_MAX_DOMAINS > now_ns + reader->cpu_before_ns ||
        (view.minor_collections | view.major_cycles | view.compactions) > now_ns)
        return false;
    view.cpu_ns = process_cpu_ns(reader, view.cpu_ns);

    struct usage *usage = &reader->interval.rows.usage;
    usage->process = reader->process;
    usage->start_ns = MIN(reader->interval_start_ns, now_ns);
    usage->end_ns = reader->interval_start_ns = now_ns;
    usage->cpu_ns = view.cpu_ns - seen->cpu_ns;
    usage->minor_collections = view.minor_collections - seen->minor_collections;
    usage->major_cycles = view.major_cycles - seen->major_cycles;
    usage->compactions = view.compactions - seen->compactions;
    usage->heap_words = view.heap_words;
    usage->heap_peak_words = view.heap_peak_words;
    fill_levels(context, reader, &view);
    *seen = view;

    struct process *process = process_reader_row(context, reader);
    static_assert(sizeof process->parameters == sizeof view.parameters, "they are in one order");
    if (view.time_ns)
        memcpy(&process->parameters, view.parameters, sizeof view.parameters);
    process->peak_resident_bytes = MAX(process->peak_resident_bytes, view.peak_resident_bytes);
    process->end_ns = MAX(process->start_ns, now_ns);
    return true;
}

/* After the totals, so that no pause is in both. The phase in progress has taken at most the wall
 * time since it began, and at most the CPU time: with one thread, just that. */
static void fill_open_pauses(struct process_reader *reader, uint64_t monotonic_ns)
{
    struct open_pauses *open = &reader->interval.rows.open;
    uint64_t cpu_ns = reader->seen.cpu_ns;
    atomic_thread_fence(memory_order_acquire);
    arreach (domain, reader->domains) {
        const volatile struct pause_progress *pause = &(*domain)->shared->pause;
        uint64_t start_ns = pause->start_ns, current = pause->phase;
        uint64_t phase_start_ns = pause->phase_start_ns;
        uint64_t phase_start_cpu_ns = pause->phase_start_thread_cpu_ns;
        if (!start_ns || start_ns > monotonic_ns)
            continue;
        uint64_t wall_ns = monotonic_ns - start_ns;
        open->stopped_ns += (*domain)->ring.domain == 0 ? wall_ns : 0;
        for (int phase = 0; phase < PHASE_COUNT; phase++)
            open->phase_cpu_ns[phase] += MIN(pause->phase_cpu_ns[phase], wall_ns);
        if (current < PHASE_COUNT && phase_start_ns < monotonic_ns && phase_start_cpu_ns < cpu_ns)
            open->phase_cpu_ns[current] +=
                MIN(monotonic_ns - phase_start_ns, cpu_ns - phase_start_cpu_ns);
    }
}

static void fill_events(const struct reader_context *context, struct process_reader *reader)
{
    for (uint32_t event = 0; event < MAX_EVENTS && context->event_names[event]; event++) {
        struct event_value by_phase[PHASE_COUNT] = {0};
        arreach (domain, reader->domains)
            for (int phase = 0; phase < PHASE_COUNT; phase++)
                event_value_add(&by_phase[phase], (*domain)->shared->cpu.by_phase[event][phase]);
        event_reader_collect(&reader->events, event, context->event_names[event], by_phase,
                             &reader->interval.rows);
    }
}

static void deliver(struct reader_context *context, struct process_reader *reader, bool is_end)
{
    process_reader_drain(context, reader);
    for (ptrdiff_t i = 0; i < arrlen(reader->domains); i++) {
        uint64_t reason = reader->domains[i]->shared->silent_reason;
        if (reason)
            process_reader_give_up(
                context, reader,
                reason == SILENT_SANDBOX
                    ? "it installed a seccomp filter that forbids what gcblame needs"
                    : "it ran out of descriptors or memory for gcblame's use");
        else if (reader->domains[i]->shared->silent_children)
            profile_add_gap(context->builder.profile,
                            "Children that %s forked were not profiled: a seccomp filter, or a "
                            "lack of descriptors, kept them from reaching gcblame.",
                            process_reader_name(context, reader));
    }
    if (!reader->domains)
        return;
    /* The slack covers what happens while we read, and a start that came before ours. */
    uint64_t now_ns = clock_now_ns() - context->origin_ns, bound_ns = 2 * now_ns + 60 * NS_PER_S;
    bool is_sound = true;
    arreach (each, reader->domains) {
        struct domain_reader *domain = *each;
        struct domain_totals before = domain->totals;
        is_sound = is_sound && domain_reader_collect(domain, &context->builder, bound_ns, is_end,
                                                     &reader->interval.rows);
        if (is_sound)
            losses_add(&context->losses, &before, &domain->totals);
    }
    if (!is_sound || !fill_usage(context, reader, now_ns)) {
        process_reader_give_up(context, reader, overwritten);
        return;
    }
    if (reader->interval.rows.usage.census_ns)
        levels_fill_live(&reader->interval.rows, reader->domains);
    fill_events(context, reader);
    if (!is_end)
        fill_open_pauses(reader, context->origin_ns + now_ns);
    context->cpu.process_ns += reader->counts_lines ? reader->interval.rows.usage.cpu_ns : 0;
    context->builder.profile->session.wall_ns = now_ns;
    reader->has_intervals = true;
    struct interval interval = open_interval_take(&reader->interval);
    context->on_interval(context->sink_context, &interval);
    interval_free(&interval);
}

void process_reader_end_interval(struct reader_context *context, struct process_reader *reader)
{
    deliver(context, reader, false);
}

uint64_t process_reader_forks(const struct process_reader *reader)
{
    uint64_t forks = 0;
    arreach (domain, reader->domains)
        forks += (*domain)->shared->totals.forks - (*domain)->shared->silent_children;
    return forks;
}

void process_reader_dismiss(struct process_reader *reader)
{
    arreach (domain, reader->domains)
        (*domain)->shared->is_dismissed = true;
}

static void note_missing_totals(struct reader_context *context, const struct process_reader *reader)
{
    arreach (domain, reader->domains) {
        if ((*domain)->shared->counter_count == DOMAIN_MAX_COUNTERS)
            profile_add_gap(
                context->builder.profile,
                "%s ran more than the limit of %d allocation sites: later ones are not counted.",
                process_reader_name(context, reader), DOMAIN_MAX_COUNTERS);
        if (!(*domain)->shared->is_final)
            profile_add_gap(
                context->builder.profile,
                "%s was killed or still running, so the runtime's counters are as of its "
                "last collection%s.",
                process_reader_name(context, reader),
                reader->counts_lines && !process_reader_row(context, reader)->is_sampled
                    ? ", plus the words counted by line since"
                    : "");
    }
}

static void note_missing_events(struct reader_context *context, const struct process_reader *reader)
{
    struct profile *profile = context->builder.profile;
    for (uint32_t event = 0; event < MAX_EVENTS && context->event_names[event]; event++)
        if (reader->domains && !reader->events.has_run[event])
            profile_add_gap(profile, "The event %s was not counted in %s: its counter never ran.",
                            profile->strings[context->event_names[event]],
                            process_reader_name(context, reader));
}

void process_reader_finish(struct reader_context *context, struct process_reader *reader)
{
    deliver(context, reader, true);
    note_missing_totals(context, reader);
    note_missing_events(context, reader);
    if (!reader->domains)
        process_reader_give_up(context, reader, "it ended before its OCaml runtime did anything");
    struct process *process = process_reader_row(context, reader);
    process->end_ns = MAX(process->end_ns, clock_now_ns() - context->origin_ns);
    close_domains(reader);
    if (reader->pidfd >= 0)
        close(reader->pidfd);
    free(reader);
}
