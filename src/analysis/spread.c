#include "analysis/spread.h"

#include "analysis/summary.h"
#include "base/containers.h"
#include "base/macros.h"

#include <math.h>

/* Some intervals of one process, in order. */
struct timeline {
    struct interval **intervals;
    size_t count;
};

static struct domain_usage *find_domain(const struct interval *interval, uint64_t domain)
{
    arreach (row, interval->domains)
        if (row->domain == domain)
            return row;
    return NULL;
}

static struct trigger *find_trigger(struct interval *interval, const struct pause *pause)
{
    arreach (trigger, interval->triggers)
        if (trigger->stack == pause->stack && trigger->reason == pause->reason)
            return trigger;
    arrput(interval->triggers, ((struct trigger){.stack = pause->stack, .reason = pause->reason}));
    return &arrlast(interval->triggers);
}

static void move(uint64_t *from, uint64_t *to, double amount)
{
    uint64_t moved = amount < (double)*from ? (uint64_t)fmax(amount, 0) : *from;
    *from -= moved;
    *to += moved;
}

/* CPU time that is neither the collector's nor the agent's. */
static double spare_cpu_ns(const struct interval *interval)
{
    double spare_ns = (double)interval->usage.cpu_ns;
    arreach (domain, interval->domains)
        spare_ns -= (double)phases_total(domain->phase_cpu_ns) + (double)domain->agent_cpu_ns;
    return spare_ns;
}

/* The part of a pause that lies in one interval. */
struct piece {
    double wall_ns;
    double cpu_ns; /* at the interval's own pace: a process that is stopped or waits gets less */
};

static struct piece piece_in(const struct interval *interval, const struct pause *pause,
                             double booked_cpu_ns)
{
    const struct usage *usage = &interval->usage;
    double end_ns = fmin((double)usage->end_ns, (double)pause->start_ns + (double)pause->wall_ns);
    double wall_ns = fmax(end_ns - (double)MAX(usage->start_ns, pause->start_ns), 0);
    const struct domain_usage *domain = find_domain(interval, pause->domain);
    double stopped_ns = domain ? (double)domain->stopped_ns : 0;
    stopped_ns -= booked_cpu_ns ? (double)pause->wall_ns : 0;
    double running_ns = fmax((double)(usage->end_ns - usage->start_ns) - stopped_ns, wall_ns);
    double pace = (spare_cpu_ns(interval) + booked_cpu_ns) / fmax(running_ns, 1);
    return (struct piece){wall_ns, wall_ns * CLAMP(pace, 0, 1)};
}

/* The order of the phases within a pause is not recorded, so each piece has the same mix. */
static void move_piece(struct interval *from, struct interval *to, const struct pause *pause,
                       double wall_ns, double cpu_share)
{
    struct domain_usage *from_domain = find_domain(from, pause->domain);
    struct domain_usage *to_domain = find_domain(to, pause->domain);
    if (!from_domain || !to_domain)
        return;
    struct trigger *from_trigger = find_trigger(from, pause), *to_trigger = find_trigger(to, pause);
    move(&from_domain->stopped_ns, &to_domain->stopped_ns, wall_ns);
    move(&from_trigger->wall_ns, &to_trigger->wall_ns, wall_ns);
    for (int phase = 0; phase < PHASE_COUNT; phase++) {
        double cpu_ns = cpu_share * (double)pause->phase_cpu_ns[phase];
        move(&from_domain->phase_cpu_ns[phase], &to_domain->phase_cpu_ns[phase], cpu_ns);
        move(&from_trigger->phase_cpu_ns[phase], &to_trigger->phase_cpu_ns[phase], cpu_ns);
    }
    arrput(to->later_pauses, *pause);
}

/* A domain is in one pause at a time. This keeps a damaged file from taking quadratic time. */
static bool ends_in_pause(const struct interval *interval, uint64_t domain)
{
    arreach (pause, interval->later_pauses)
        if (pause->domain == domain)
            return true;
    return false;
}

/* The pause is booked to the last interval. Those that it covers whole are served first, since they
 * did nothing else. */
static void spread_pause(struct timeline timeline, const struct pause *pause)
{
    struct interval **intervals = timeline.intervals;
    size_t last = timeline.count - 1, first = last;
    while (first > 0 && intervals[first]->usage.start_ns > pause->start_ns &&
           find_domain(intervals[first - 1], pause->domain) &&
           !ends_in_pause(intervals[first - 1], pause->domain))
        first--;
    double cpu_ns = fmax((double)phases_total(pause->phase_cpu_ns), 1);
    double inner_ns = 0;
    for (size_t i = first + 1; i < last; i++)
        inner_ns += piece_in(intervals[i], pause, 0).cpu_ns;
    double head_ns = piece_in(intervals[first], pause, 0).cpu_ns;
    double tail_ns = piece_in(intervals[last], pause, cpu_ns).cpu_ns;
    double inner_scale = fmin(cpu_ns / fmax(inner_ns, 1), 1);
    double outer_scale = fmax(cpu_ns - inner_ns, 0) / fmax(head_ns + tail_ns, 1);
    for (size_t i = first; i < last; i++) {
        struct piece piece = piece_in(intervals[i], pause, 0);
        move_piece(intervals[last], intervals[i], pause, piece.wall_ns,
                   piece.cpu_ns * (i == first ? outer_scale : inner_scale) / cpu_ns);
    }
}

static void spread_pauses_of_last(struct timeline timeline)
{
    const struct interval *last = timeline.intervals[timeline.count - 1];
    arreach (pause, last->pauses) {
        if (pause->start_ns >= last->usage.start_ns)
            continue;
        /* One that ends while the recorder reads has its time booked an interval before itself. */
        const struct domain_usage *domain = find_domain(last, pause->domain);
        struct timeline booked = timeline;
        booked.count -= !domain || domain->stopped_ns < pause->wall_ns;
        if (booked.count > 1)
            spread_pause(booked, pause);
    }
}

/* The kernel brings the CPU clock of a running process up to date only at each tick, so an interval
 * that is all pause can lack a little. Its neighbours have that. */
static void even_out_cpu(struct timeline timeline)
{
    struct interval **intervals = timeline.intervals;
    for (int step = -1; step <= 1; step += 2) {
        size_t lender = step < 0 ? timeline.count - 1 : 0;
        for (size_t at = lender; at < timeline.count && lender < timeline.count;
             at += (size_t)step) {
            if (step < 0 ? lender > at : lender < at)
                lender = at;
            while (lender < timeline.count && spare_cpu_ns(intervals[at]) < 0) {
                double lacking_ns = -spare_cpu_ns(intervals[at]);
                double spare_ns = spare_cpu_ns(intervals[lender]);
                move(&intervals[lender]->usage.cpu_ns, &intervals[at]->usage.cpu_ns,
                     fmin(lacking_ns, spare_ns));
                if (spare_ns >= lacking_ns)
                    break;
                lender += (size_t)step;
            }
        }
    }
}

/* One of the runtime's counters of words, on one domain. */
struct counter {
    uint64_t left;   /* in this interval and those after it */
    uint64_t early;  /* that earlier intervals were given before the runtime counted them */
    uint64_t traced; /* in this interval */
};

static void follow_sites(struct counter *counter, uint64_t *words)
{
    uint64_t counted = *words - MIN(*words, counter->early);
    uint64_t given = MIN(MAX(counted, counter->traced), counter->left);
    *counter = (struct counter){counter->left - given, counter->early + given - *words, 0};
    *words = given;
}

/* Sites are read on the clock. Words that they do not see stay where the runtime counted them. */
static void spread_words(struct timeline timeline)
{
    struct domain_counters {
        struct counter minor, direct;
    } *domains = NULL;
    for (size_t i = 0; i < timeline.count; i++) {
        arreach (row, timeline.intervals[i]->domains) {
            while (arrlenu(domains) <= row->domain)
                arrput(domains, (struct domain_counters){0});
            domains[row->domain].minor.left += row->minor_words;
            domains[row->domain].direct.left += row->direct_words;
        }
    }
    for (size_t i = 0; domains && i < timeline.count; i++) {
        arreach (site, timeline.intervals[i]->sites) {
            if (site->domain >= arrlenu(domains))
                continue;
            domains[site->domain].minor.traced += site->minor_words;
            domains[site->domain].direct.traced += site->direct_words;
        }
        arreach (row, timeline.intervals[i]->domains) {
            follow_sites(&domains[row->domain].minor, &row->minor_words);
            follow_sites(&domains[row->domain].direct, &row->direct_words);
        }
    }
    arrfree(domains);
}

void spread_profile(struct profile *profile)
{
    const struct interval **all = selection_intervals(&(struct selection){0}, profile);
    for (size_t first = 0, count; first < arrlenu(all); first += count) {
        count = intervals_of_process(all, first);
        struct timeline timeline = {(struct interval **)all + first, count};
        for (size_t known = 2; known <= count; known++)
            spread_pauses_of_last((struct timeline){timeline.intervals, known});
        even_out_cpu(timeline);
        spread_words(timeline);
    }
    arrfree(all);
}

bool spread_latest_pauses(struct interval *intervals)
{
    const struct interval *latest = &arrlast(intervals);
    bool has_early_start = false;
    arreach (pause, latest->pauses)
        has_early_start |= pause->start_ns < latest->usage.start_ns;
    if (!has_early_start)
        return false;
    struct interval **of_process = NULL;
    arreach (interval, intervals)
        if (interval->usage.process == latest->usage.process)
            arrput(of_process, interval);
    if (of_process)
        spread_pauses_of_last((struct timeline){of_process, arrlenu(of_process)});
    arrfree(of_process);
    return true;
}
