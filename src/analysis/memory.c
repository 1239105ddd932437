#include "analysis/memory.h"

#include "analysis/cost.h"
#include "analysis/holders.h"
#include "base/containers.h"

#include <math.h>

static double or_zero(double figure)
{
    return isnan(figure) ? 0 : figure;
}

static double if_read(uint64_t count, double unit_bytes)
{
    return count ? (double)count * unit_bytes : NAN;
}

static struct memory_account balanced(struct memory_account account)
{
    double rest = account.resident_bytes - or_zero(account.major_heap_bytes) -
                  or_zero(account.minor_heap_bytes) - or_zero(account.off_heap_live_bytes) -
                  or_zero(account.stack_bytes);
    account.other_bytes = rest < 0 ? 0 : rest;
    account.untouched_bytes = rest > 0 ? 0 : fabs(rest);
    return account;
}

struct memory_account memory_unknown(void)
{
    return (struct memory_account){.resident_bytes = NAN,
                                   .major_heap_bytes = NAN,
                                   .minor_heap_bytes = NAN,
                                   .off_heap_live_bytes = NAN,
                                   .stack_bytes = NAN,
                                   .other_bytes = NAN,
                                   .untouched_bytes = NAN,
                                   .emptied_bytes = NAN,
                                   .live_bytes = NAN,
                                   .live_error_bytes = NAN,
                                   .off_heap_error_bytes = NAN};
}

struct live_level memory_live_level(const struct interval *census)
{
    struct live_level level = {.is_known = true};
    double variance = 0, off_heap_variance = 0;
    arreach (live, census->live) {
        level.bytes += (double)live->words * WORD_BYTES;
        level.off_heap_bytes += (double)live->off_heap_bytes;
        variance += pow((double)live->error_words * WORD_BYTES, 2);
        off_heap_variance += pow((double)live->off_heap_error_bytes, 2);
    }
    level.error_bytes = sqrt(variance);
    level.off_heap_error_bytes = sqrt(off_heap_variance);
    return level;
}

/* Samples are only of what a process has allocated itself, while it was watched. */
static bool has_older_blocks(const struct profile *profile, const struct process *process)
{
    if (process->is_launched)
        return profile->session.is_attached;
    for (const struct process *parent = process; parent-- > profile->processes;)
        if (parent->pid == process->pid || parent->pid == process->parent_pid)
            return parent->pid != process->pid && parent->command == process->command;
    return false;
}

struct memory_account memory_at(const struct profile *profile, const struct usage *usage,
                                struct live_level live)
{
    struct memory_account account = memory_unknown();
    account.process = usage->process;
    account.at_ns = usage->end_ns;
    account.resident_bytes = if_read(usage->resident_bytes, 1);
    account.major_heap_bytes = if_read(usage->heap_words, WORD_BYTES);
    account.minor_heap_bytes = if_read(usage->minor_heap_words, WORD_BYTES);
    account.stack_bytes = if_read(usage->stack_bytes, 1);
    account.lacks_older_blocks =
        live.is_known && has_older_blocks(profile, &profile->processes[usage->process]);
    if (live.is_known && !account.lacks_older_blocks) {
        account.live_bytes = fmin(live.bytes, account.major_heap_bytes);
        account.live_error_bytes = live.error_bytes;
    }
    if (live.is_known && usage->resident_bytes) {
        account.off_heap_live_bytes = live.off_heap_bytes;
        account.off_heap_error_bytes = live.off_heap_error_bytes;
    }
    account = balanced(account);
    if (usage->heap_peak_words >= usage->heap_words && !isnan(account.other_bytes))
        account.emptied_bytes = fmin(
            account.other_bytes, (double)(usage->heap_peak_words - usage->heap_words) * WORD_BYTES);
    return account;
}

struct memory_account memory_of_snapshot(const struct interval *snapshot)
{
    const struct heap_snapshot *totals = snapshot->snapshots;
    return balanced((struct memory_account){
        .process = snapshot->usage.process,
        .at_ns = snapshot->usage.end_ns,
        .resident_bytes = (double)totals->resident_bytes,
        .major_heap_bytes = (double)totals->major_heap_words * WORD_BYTES,
        .minor_heap_bytes = (double)totals->minor_heap_words * WORD_BYTES,
        .off_heap_live_bytes = (double)totals->live.off_heap_bytes,
        .stack_bytes = (double)totals->stack_bytes + (double)snapshot_retained(totals).fiber_bytes,
        .live_bytes = (double)totals->live.words * WORD_BYTES,
        .is_snapshot = true,
    });
}

struct memory_account *memory_accounts(const struct profile *profile,
                                       const struct interval *const *intervals)
{
    struct memory_account *accounts = NULL;
    struct live_level live = {0};
    uint64_t census_heap_words = 0, cycle_start_heap_words = 0;
    for (size_t i = 0; i < arrlenu(intervals); i++) {
        const struct usage *usage = &intervals[i]->usage;
        if (i && usage->process != intervals[i - 1]->usage.process) {
            live = (struct live_level){0};
            census_heap_words = 0;
        }
        if (usage->census_ns) {
            live = memory_live_level(intervals[i]);
            cycle_start_heap_words = census_heap_words;
            census_heap_words = usage->heap_words;
        }
        arrput(accounts, memory_at(profile, usage, live));
        arrlast(accounts).has_outgrown_census = 2 * usage->heap_words > 3 * cycle_start_heap_words;
    }
    return accounts;
}

static void add_known(double *sum, double part)
{
    *sum = isnan(*sum) ? part : *sum + or_zero(part);
}

static void add_error(double *sum, double part)
{
    *sum = isnan(*sum) ? part : hypot(*sum, or_zero(part));
}

void memory_add(struct memory_account *sum, const struct memory_account *part)
{
    add_known(&sum->resident_bytes, part->resident_bytes);
    add_known(&sum->major_heap_bytes, part->major_heap_bytes);
    add_known(&sum->minor_heap_bytes, part->minor_heap_bytes);
    add_known(&sum->off_heap_live_bytes, part->off_heap_live_bytes);
    add_known(&sum->stack_bytes, part->stack_bytes);
    add_known(&sum->other_bytes, part->other_bytes);
    add_known(&sum->untouched_bytes, part->untouched_bytes);
    add_known(&sum->live_bytes, part->live_bytes);
    add_error(&sum->live_error_bytes, part->live_error_bytes);
    add_error(&sum->off_heap_error_bytes, part->off_heap_error_bytes);
    sum->lacks_older_blocks |= part->lacks_older_blocks;
    if (sum->lacks_older_blocks)
        sum->live_bytes = sum->live_error_bytes = NAN;
}

static const struct interval *largest(const struct interval *const *intervals)
{
    const struct interval *most = intervals[0];
    arreach (each, intervals) {
        const struct usage *usage = &(*each)->usage;
        if (usage->most_resident_bytes > most->usage.most_resident_bytes ||
            (!most->usage.most_resident_bytes && usage->heap_words > most->usage.heap_words))
            most = *each;
    }
    return most;
}

struct memory_summary memory_summarise(const struct profile *profile,
                                       const struct interval *const *intervals)
{
    struct memory_account none = memory_unknown();
    struct memory_summary summary = {none, none, none, none, NAN};
    if (!arrlen(intervals))
        return summary;
    const struct usage *most = &largest(intervals)->usage;
    summary.peak_bytes = if_read(most->most_resident_bytes, 1);

    /* A process that was killed has no last reading. */
    const struct interval **read = NULL;
    arreach (each, intervals)
        if ((*each)->usage.process == most->process)
            arrput(read, *each);
    while (most->resident_bytes && arrlen(read) > 1 && !arrlast(read)->usage.resident_bytes)
        arrsetlen(read, arrlenu(read) - 1);
    struct memory_account *accounts = memory_accounts(profile, read);
    arreach (account, accounts) {
        if (account == accounts)
            summary.first = *account;
        if (account == accounts ||
            2 * account->at_ns <= read[0]->usage.start_ns + arrlast(accounts).at_ns)
            summary.halfway = *account;
        if (!(account->resident_bytes < summary.fullest.resident_bytes))
            summary.fullest = *account;
        summary.last = *account;
    }
    arrfree(accounts);
    arrfree(read);
    return summary;
}
