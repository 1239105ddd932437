#include "analysis/summary.h"

#include "base/containers.h"
#include "base/macros.h"

#include <math.h>

double share_of(double part, double whole)
{
    return whole > 0 ? fmin(part / whole, 1) : NAN;
}

uint64_t phases_total(const uint64_t by_phase[PHASE_COUNT])
{
    uint64_t total = 0;
    for (int phase = 0; phase < PHASE_COUNT; phase++)
        total += by_phase[phase];
    return total;
}

static void add_phases(uint64_t sum[PHASE_COUNT], const uint64_t by_phase[PHASE_COUNT])
{
    for (int phase = 0; phase < PHASE_COUNT; phase++)
        sum[phase] += by_phase[phase];
}

double totals_words(const struct totals *totals)
{
    return (double)totals->minor_words + (double)totals->direct_words;
}

bool totals_have_read_words(const struct totals *totals)
{
    return totals->minor_collections || !totals->cpu_ns;
}

double totals_probe_scale(const struct totals *totals)
{
    enum { MOST_ERRORS_BY_CHANCE = 5 };
    double probed = (double)totals->probed_words;
    double missing = (double)totals->minor_words - (double)totals->traced_minor_words;
    if (probed == 0 || missing <= -probed)
        return 1;
    double error = sqrt(totals->probed_variance) + totals->probed_variance / probed;
    return fabs(missing) <= MOST_ERRORS_BY_CHANCE * error ? 1 + missing / probed : 1;
}

const char *summary_mode(const struct summary *summary)
{
    return !summary->has_lines ? "stat" : summary->is_sampled ? "sampled" : "exact";
}

double totals_cause_ns(const struct totals *totals, enum gc_cause cause)
{
    double ns =
        (double)totals->causes[cause].minor_cpu_ns + (double)totals->causes[cause].major_cpu_ns;
    return totals->measured_causes >> cause & 1 ? fmin(ns, (double)totals->gc_cpu_ns) : NAN;
}

double totals_short_lived_share(const struct totals *totals)
{
    return share_of((double)totals->short_lived_promoted_words,
                    (double)totals->judged_promoted_words);
}

double totals_share_of_cpu(const struct totals *totals)
{
    return share_of((double)totals->gc_cpu_ns, (double)totals->cpu_ns);
}

double totals_share_of_wall(const struct totals *totals)
{
    return share_of((double)totals->stopped_ns, (double)totals->process_wall_ns);
}

double totals_phase_share_of_cpu(const struct totals *totals, enum gc_phase phase)
{
    if (!totals->cpu_ns)
        return NAN;
    return share_of((double)totals->phase_cpu_ns[phase],
                    (double)MAX(totals->cpu_ns, totals->gc_cpu_ns));
}

void totals_add_interval(struct totals *totals, const struct interval *interval)
{
    const struct usage *usage = &interval->usage;
    totals->process_wall_ns += usage->end_ns - usage->start_ns;
    totals->minor_collections += usage->minor_collections;
    totals->major_cycles += usage->major_cycles;
    totals->compactions += usage->compactions;
    totals->heap_peak_words = MAX(totals->heap_peak_words, usage->heap_peak_words);
    totals->judged_promoted_words += usage->judged_promoted_words;
    totals->short_lived_promoted_words += usage->short_lived_promoted_words;

    uint64_t agent_cpu_ns = 0;
    arreach (domain, interval->domains) {
        totals->minor_words += domain->minor_words;
        totals->direct_words += domain->direct_words;
        totals->promoted_words += domain->promoted_words;
        totals->stopped_ns += domain->domain == 0 ? domain->stopped_ns : 0;
        totals->finaliser_cpu_ns += domain->finaliser_cpu_ns;
        totals->gc_cpu_ns += phases_total(domain->phase_cpu_ns);
        add_phases(totals->phase_cpu_ns, domain->phase_cpu_ns);
        agent_cpu_ns += domain->agent_cpu_ns;
    }
    totals->agent_cpu_ns += agent_cpu_ns;
    totals->cpu_ns += usage->cpu_ns - MIN(agent_cpu_ns, usage->cpu_ns);

    arreach (site, interval->sites) {
        totals->traced_minor_words += site->minor_words;
        totals->traced_direct_words += site->direct_words;
        totals->off_heap_bytes += site->off_heap_bytes;
        totals->probed_words += site->minor_probes ? site->minor_words : 0;
        totals->probes += site->minor_probes;
        totals->probed_variance += pow((double)site->minor_error_words, 2);
    }
    arreach (trigger, interval->triggers)
        totals->major_slices += trigger->major_slices;
    arreach (samples, interval->cpu_samples)
        totals->cpu_samples += samples->samples;
    arreach (cause, interval->causes) {
        totals->measured_causes |= 1U << cause->cause;
        totals->causes[cause->cause].minor_cpu_ns += cause->minor_cpu_ns;
        totals->causes[cause->cause].major_cpu_ns += cause->major_cpu_ns;
        totals->causes[cause->cause].load += cause->load;
    }
    totals->samples += arrlenu(interval->samples);
}

static void add_domains(struct summary *summary, const struct interval *interval)
{
    arreach (domain, interval->domains) {
        while (arrlenu(summary->domains) <= domain->domain) {
            struct domain_usage next = {.domain = arrlenu(summary->domains)};
            arrput(summary->domains, next);
        }
        struct domain_usage *sum = &summary->domains[domain->domain];
        sum->minor_words += domain->minor_words;
        sum->direct_words += domain->direct_words;
        sum->promoted_words += domain->promoted_words;
        sum->stopped_ns += domain->stopped_ns;
        sum->finaliser_cpu_ns += domain->finaliser_cpu_ns;
        sum->agent_cpu_ns += domain->agent_cpu_ns;
        add_phases(sum->phase_cpu_ns, domain->phase_cpu_ns);
    }
}

static void add_reasons(struct summary *summary, const struct interval *interval)
{
    arreach (trigger, interval->triggers) {
        struct trigger *sum = &summary->by_reason[trigger->reason];
        sum->pauses += trigger->pauses;
        sum->minor_collections += trigger->minor_collections;
        sum->major_slices += trigger->major_slices;
        sum->wall_ns += trigger->wall_ns;
        sum->early_promoted_words += trigger->early_promoted_words;
        add_phases(sum->phase_cpu_ns, trigger->phase_cpu_ns);
    }
}

/* Finds a row of a summary's array by its key. */
struct position {
    uint64_t key;
    size_t value;
};

static void add_events(struct summary *summary, const struct interval *const *intervals)
{
    struct position *positions = NULL;
    arreach (interval, intervals) {
        arreach (event, (*interval)->events) {
            if (hmgeti(positions, event->event) < 0) {
                hmput(positions, event->event, arrlenu(summary->events));
                arrput(summary->events, (struct event_count){.event = event->event});
            }
            struct event_count *sum = &summary->events[hmget(positions, event->event)];
            sum->is_scaled |= event->is_scaled != 0;
            sum->total += event->total;
            add_phases(sum->by_phase, event->by_phase);
        }
    }
    hmfree(positions);
}

static int by_falling_cpu(const void *left, const void *right)
{
    const struct program_totals *a = left;
    const struct program_totals *b = right;
    if (a->totals.cpu_ns != b->totals.cpu_ns)
        return a->totals.cpu_ns > b->totals.cpu_ns ? -1 : 1;
    return (a->program > b->program) - (a->program < b->program);
}

static void add_totals(struct summary *summary, const struct profile *profile,
                       const struct interval *const *intervals)
{
    struct position *positions = NULL;
    for (size_t i = 0; i < arrlenu(intervals); i++) {
        const struct usage *usage = &intervals[i]->usage;
        const struct process *process = &profile->processes[usage->process];
        if (hmgeti(positions, process->program) < 0) {
            hmput(positions, process->program, arrlenu(summary->programs));
            arrput(summary->programs, (struct program_totals){.program = process->program});
        }
        struct totals *program = &summary->programs[hmget(positions, process->program)].totals;
        bool is_new_process = i == 0 || intervals[i - 1]->usage.process != usage->process;
        program->processes += is_new_process;
        summary->totals.processes += is_new_process;
        totals_add_interval(program, intervals[i]);
        totals_add_interval(&summary->totals, intervals[i]);
        add_domains(summary, intervals[i]);
        add_reasons(summary, intervals[i]);

        summary->from_ns = i == 0 ? usage->start_ns : MIN(summary->from_ns, usage->start_ns);
        summary->to_ns = MAX(summary->to_ns, usage->end_ns);
        summary->has_lines |= profile->session.has_lines && process->status == PROCESS_LINES;
        summary->is_sampled |= process->is_sampled && process->status == PROCESS_LINES;
        summary->has_resident |= usage->resident_bytes != 0;
        summary->has_census |= usage->census_ns != 0;
    }
    hmfree(positions);
    arrsort(summary->programs, by_falling_cpu);
}

static int by_rising_floor(const void *left, const void *right)
{
    const struct pause_bucket *a = left;
    const struct pause_bucket *b = right;
    return (a->floor_ns > b->floor_ns) - (a->floor_ns < b->floor_ns);
}

static double pause_percentile_ns(const struct summary *summary, double fraction)
{
    double rank = ceil(fraction * (double)summary->pauses);
    double passed = 0;
    arreach (bucket, summary->pause_buckets) {
        passed += (double)bucket->pauses;
        if (passed >= rank)
            return (double)bucket->floor_ns;
    }
    return NAN;
}

static void add_pauses(struct summary *summary, const struct interval *const *intervals)
{
    struct position *positions = NULL;
    uint64_t longest_ns = 0;
    arreach (interval, intervals) {
        arreach (bucket, (*interval)->pause_buckets) {
            if (!bucket->pauses)
                continue;
            ptrdiff_t at = hmgeti(positions, bucket->floor_ns);
            if (at < 0) {
                hmput(positions, bucket->floor_ns, arrlenu(summary->pause_buckets));
                arrput(summary->pause_buckets, *bucket);
            } else {
                summary->pause_buckets[positions[at].value].pauses += bucket->pauses;
            }
            summary->pauses += bucket->pauses;
            longest_ns = MAX(longest_ns, bucket->floor_ns);
        }
        arreach (pause, (*interval)->pauses)
            if (!pause->is_follower)
                longest_ns = MAX(longest_ns, pause->wall_ns);
    }
    hmfree(positions);
    arrsort(summary->pause_buckets, by_rising_floor);
    summary->pause_p50_ns = pause_percentile_ns(summary, 0.5);
    summary->pause_p99_ns = pause_percentile_ns(summary, 0.99);
    summary->pause_max_ns = summary->pauses ? (double)longest_ns : NAN;
}

void summary_compute(struct summary *out, const struct profile *profile,
                     const struct selection *selection)
{
    const struct interval **intervals = selection_intervals(selection, profile);
    *out = (struct summary){.is_whole = selection_is_whole(selection, profile)};
    for (int reason = 0; reason < REASON_COUNT; reason++)
        out->by_reason[reason].reason = reason;
    add_totals(out, profile, intervals);
    out->can_reconcile = !selection->intervals;
    out->has_words = out->is_whole || (out->has_lines && out->can_reconcile) ||
                     totals_have_read_words(&out->totals);
    add_pauses(out, intervals);
    add_events(out, intervals);
    arrfree(intervals);
}

void summary_free(struct summary *summary)
{
    arrfree(summary->pause_buckets);
    arrfree(summary->domains);
    arrfree(summary->programs);
    arrfree(summary->events);
}

double summary_wall_ns(const struct summary *summary, const struct profile *profile)
{
    uint64_t covered_ns = summary->to_ns - summary->from_ns;
    return (double)(summary->is_whole ? MAX(profile->session.wall_ns, covered_ns) : covered_ns);
}

double census_live_words(const struct interval *census)
{
    double words = 0;
    arreach (live, census->live)
        words += (double)live->words;
    return words;
}

double summary_words(const struct summary *summary, double words)
{
    return summary->has_words ? words : NAN;
}
