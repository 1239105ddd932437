#include "record/image.h"

#include "base/clock.h"
#include "base/containers.h"

#include <assert.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

static const char overwritten[] = "it overwrote the memory that it shares with gcblame";

struct process *image_process(const struct image_context *context, const struct image *image)
{
    return &context->builder.profile->processes[image->process];
}

const char *image_name(const struct image_context *context, const struct image *image)
{
    return basename(context->builder.profile->strings[image_process(context, image)->program]);
}

void image_add_domain(struct image_context *context, struct image *image, int memory,
                      uint32_t number)
{
    if (!image->runtime)
        return;
    struct domain_reader *reader =
        arrlen(image->domains) < PROCESS_MAX_DOMAINS ? domain_reader_open(memory, number) : NULL;
    if (!reader) {
        image_give_up(context, image, "gcblame could not map the memory that it shares");
        return;
    }
    arrput(image->domains, reader);
    image_process(context, image)->status = image->counts_lines ? PROCESS_LINES : PROCESS_TOTALS;
}

static void close_domains(struct image *image)
{
    arreach (reader, image->domains)
        domain_reader_close(*reader);
    arrfree(image->domains);
    event_reader_free(&image->events);
    struct interval unfinished = open_interval_take(&image->interval);
    interval_free(&unfinished);
}

void image_give_up(struct image_context *context, struct image *image, const char *reason)
{
    if (!image->runtime)
        return;
    struct profile *profile = context->builder.profile;
    struct process *process = image_process(context, image);
    process->reason = profile_intern_string(profile, reason);
    if (image->has_intervals)
        profile_add_gap(profile, "%s was profiled for only part of its run: %s.",
                        image_name(context, image), reason);
    else
        process->status = PROCESS_UNPROFILED;
    image->runtime = NULL;
    close_domains(image);
}

static bool drain_cpu(struct image_context *context, struct image *image,
                      struct domain_reader *reader)
{
    struct cpu_destination to = {&context->cpu, &context->builder, &image->interval, image->pid};
    return !context->builder.profile->session.cpu_samples_hz ||
           cpu_reader_drain(&reader->cpu, &reader->shared->cpu, &to);
}

void image_drain(struct image_context *context, struct image *image)
{
    for (ptrdiff_t i = 0; i < arrlen(image->domains); i++) {
        struct domain_reader *reader = image->domains[i];
        context->has_busy_ring |= ring_is_busy(&reader->shared->ring, reader->ring_read_bytes);
        if (!domain_reader_drain(reader, &context->builder, &image->interval) ||
            !drain_cpu(context, image, reader))
            image_give_up(context, image, overwritten);
    }
}

/* Counters only grow, so the highest is the latest. Levels come from the newest view. */
static struct process_view latest_view(const struct image *image)
{
    struct process_view latest = image->seen;
    arreach (reader, image->domains) {
        struct process_view view = (*reader)->shared->process;
        latest.cpu_ns = MAX(latest.cpu_ns, view.cpu_ns);
        latest.minor_collections = MAX(latest.minor_collections, view.minor_collections);
        latest.major_cycles = MAX(latest.major_cycles, view.major_cycles);
        latest.compactions = MAX(latest.compactions, view.compactions);
        latest.heap_peak_words = MAX(latest.heap_peak_words, view.heap_peak_words);
        latest.peak_resident_bytes = MAX(latest.peak_resident_bytes, view.peak_resident_bytes);
        if (view.time_ns > latest.time_ns) {
            latest.time_ns = view.time_ns;
            latest.heap_words = view.heap_words;
            memcpy(latest.parameters, view.parameters, sizeof view.parameters);
        }
    }
    return latest;
}

/* Only a parent can read the clock of a process once it is gone; then the agent's last word does.
 */
static uint64_t process_cpu_ns(struct image *image, uint64_t published_ns)
{
    arreach (domain, image->interval.rows.domains) {
        image->measured_cpu_ns += domain->finaliser_cpu_ns + domain->agent_cpu_ns;
        for (int phase = 0; phase < PHASE_COUNT; phase++)
            image->measured_cpu_ns += domain->phase_cpu_ns[phase];
    }
    /* After an exec, the clock runs on for a program that may have no agent to say so. */
    bool has_left = image->is_gone;
    arreach (reader, image->domains)
        has_left |= (*reader)->shared->is_final && (*reader)->shared->is_leaving;
    uint64_t read_ns = image->cpu_ceiling_ns;
    if (!read_ns && !has_left)
        read_ns = clock_ns(image->cpu_clock);
    return MAX(MAX(read_ns, published_ns), image->cpu_before_ns + image->measured_cpu_ns);
}

static bool fill_usage(struct image_context *context, struct image *image, uint64_t now_ns)
{
    struct process_view view = latest_view(image), *seen = &image->seen;
    if (view.cpu_ns / PROCESS_MAX_DOMAINS > now_ns + image->cpu_before_ns ||
        (view.minor_collections | view.major_cycles | view.compactions) > now_ns)
        return false;
    view.cpu_ns = process_cpu_ns(image, view.cpu_ns);

    struct usage *usage = &image->interval.rows.usage;
    usage->process = image->process;
    usage->start_ns = MIN(image->interval_start_ns, now_ns);
    usage->end_ns = image->interval_start_ns = now_ns;
    usage->cpu_ns = view.cpu_ns - seen->cpu_ns;
    usage->minor_collections = view.minor_collections - seen->minor_collections;
    usage->major_cycles = view.major_cycles - seen->major_cycles;
    usage->compactions = view.compactions - seen->compactions;
    usage->heap_words = view.heap_words;
    usage->heap_peak_words = view.heap_peak_words;
    *seen = view;

    struct process *process = image_process(context, image);
    static_assert(sizeof process->parameters == sizeof view.parameters, "they are in one order");
    if (view.time_ns)
        memcpy(&process->parameters, view.parameters, sizeof view.parameters);
    process->peak_resident_bytes = MAX(process->peak_resident_bytes, view.peak_resident_bytes);
    process->end_ns = MAX(process->start_ns, now_ns);
    return true;
}

/* Adds up each domain's last census by stack. Errors are independent. */
static void fill_live(struct image *image)
{
    struct live_words **rows = &image->interval.rows.live;
    struct {
        uint64_t key;
        double value;
    } *variances = NULL;
    arreach (reader, image->domains) {
        arreach (sample, (*reader)->ring.live) {
            ptrdiff_t at = hmgeti(variances, sample->stack);
            if (at < 0) {
                at = hmlen(variances);
                hmput(variances, sample->stack, 0);
                arrput(*rows, (struct live_words){.stack = sample->stack});
            }
            (*rows)[at].words += sample->words;
            (*rows)[at].samples++;
            variances[at].value += (double)sample->error_words * (double)sample->error_words;
        }
    }
    for (ptrdiff_t at = 0; at < hmlen(variances); at++)
        (*rows)[at].error_words = (uint64_t)sqrt(variances[at].value);
    hmfree(variances);
}

static void fill_events(const struct image_context *context, struct image *image)
{
    for (uint32_t event = 0; event < MAX_EVENTS && context->event_names[event]; event++) {
        struct event_reading by_phase[PHASE_COUNT] = {0};
        arreach (reader, image->domains)
            for (int phase = 0; phase < PHASE_COUNT; phase++)
                event_reading_add(&by_phase[phase], (*reader)->shared->cpu.by_phase[event][phase]);
        event_reader_collect(&image->events, event, context->event_names[event], by_phase,
                             &image->interval.rows);
    }
}

static void deliver(struct image_context *context, struct image *image, bool is_end)
{
    image_drain(context, image);
    for (ptrdiff_t i = 0; i < arrlen(image->domains); i++)
        if (image->domains[i]->shared->has_given_up)
            image_give_up(context, image, "it ran out of descriptors or memory for gcblame's use");
    if (!image->domains)
        return;
    /* The slack covers what happens while we read, and a start that came before ours. */
    uint64_t now_ns = clock_now_ns() - context->origin_ns, bound_ns = 2 * now_ns + 60 * NS_PER_S;
    bool is_sound = true;
    arreach (each, image->domains) {
        struct domain_reader *reader = *each;
        struct domain_totals before = reader->totals;
        is_sound = is_sound && domain_reader_collect(reader, &context->builder, bound_ns, is_end,
                                                     &image->interval.rows);
        if (is_sound)
            losses_add(&context->losses, &before, &reader->totals);
    }
    if (!is_sound || !fill_usage(context, image, now_ns)) {
        image_give_up(context, image, overwritten);
        return;
    }
    if (image->interval.rows.usage.census_ns)
        fill_live(image);
    fill_events(context, image);
    context->cpu.process_ns += image->counts_lines ? image->interval.rows.usage.cpu_ns : 0;
    context->builder.profile->session.wall_ns = now_ns;
    image->has_intervals = true;
    struct interval interval = open_interval_take(&image->interval);
    context->on_interval(context->sink_context, &interval);
    interval_free(&interval);
}

void image_end_interval(struct image_context *context, struct image *image)
{
    deliver(context, image, false);
}

uint64_t image_forks(const struct image *image)
{
    uint64_t forks = 0;
    arreach (reader, image->domains)
        forks += (*reader)->shared->totals.forks;
    return forks;
}

static void note_missing_totals(struct image_context *context, const struct image *image)
{
    arreach (reader, image->domains) {
        if ((*reader)->shared->tally_count == DOMAIN_MAX_TALLIES)
            profile_add_gap(
                context->builder.profile,
                "%s ran more than the limit of %d allocation sites: later ones are not counted.",
                image_name(context, image), DOMAIN_MAX_TALLIES);
        if (!(*reader)->shared->is_final)
            profile_add_gap(
                context->builder.profile,
                "%s was killed or still running, so the runtime's counters are as of its "
                "last collection%s.",
                image_name(context, image),
                image->counts_lines ? ", plus the words counted by line since" : "");
    }
}

static void note_missing_events(struct image_context *context, const struct image *image)
{
    struct profile *profile = context->builder.profile;
    for (uint32_t event = 0; event < MAX_EVENTS && context->event_names[event]; event++)
        if (image->domains && !image->events.has_run[event])
            profile_add_gap(profile, "The event %s was not counted in %s: its counter never ran.",
                            profile->strings[context->event_names[event]],
                            image_name(context, image));
}

void image_finish(struct image_context *context, struct image *image)
{
    deliver(context, image, true);
    note_missing_totals(context, image);
    note_missing_events(context, image);
    if (!image->domains)
        image_give_up(context, image, "it ended before its OCaml runtime did anything");
    struct process *process = image_process(context, image);
    process->end_ns = MAX(process->end_ns, clock_now_ns() - context->origin_ns);
    close_domains(image);
    if (image->pidfd >= 0)
        close(image->pidfd);
    free(image);
}
