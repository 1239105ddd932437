#include "analysis/findings/fragmentation.h"

#include "analysis/findings/leaks.h"
#include "analysis/memory.h"
#include "base/containers.h"

#include <math.h>
#include <string.h>

#define MIN_WASTE_BYTES 24e6
#define MIN_TIMES_NEEDED 2
#define DEFAULT_SPACE_OVERHEAD 120

/* Without a snapshot it comes after any finding about time, which may well be its cause. */
#define SAMPLED_WEIGHT 0.04

static bool is_swollen(const struct profile *profile, const struct memory_account *account)
{
    uint64_t overhead = profile->processes[account->process].parameters.space_overhead;
    double ratio =
        1 + (overhead == PARAMETER_ABSENT ? DEFAULT_SPACE_OVERHEAD : (double)overhead) / 100;
    double needed_bytes = ratio * (account->live_bytes + 2 * account->live_error_bytes);
    double bytes = account->major_heap_bytes - account->untouched_bytes;
    return bytes >= MIN_TIMES_NEEDED * needed_bytes && bytes - needed_bytes >= MIN_WASTE_BYTES;
}

static struct finding finding_of(const struct profile *profile,
                                 const struct memory_account *account)
{
    const char *version = profile->strings[profile->processes[account->process].ocaml_version];
    bool lacks_compaction = strcmp(version, "5.0") == 0 || strcmp(version, "5.1") == 0;
    double share =
        share_of(account->major_heap_bytes - account->live_bytes, account->resident_bytes);
    return (struct finding){
        .kind = FINDING_FRAGMENTATION,
        .variant = lacks_compaction ? FRAGMENTATION_CANNOT_COMPACT : FRAGMENTATION_CAN_COMPACT,
        .weight = account->is_snapshot ? SNAPSHOT_WEIGHT + share : SAMPLED_WEIGHT * share,
        .bytes = account->major_heap_bytes,
        .part = share_of(account->live_bytes, account->major_heap_bytes)};
}

/* A program that is about to end has let go of its data, which says nothing of its run. */
static bool is_of_running_program(const struct profile *profile, const struct interval *snapshot)
{
    const struct process *process = &profile->processes[snapshot->usage.process];
    uint64_t closing_ns = process->end_ns - (process->end_ns - process->start_ns) / 10;
    return snapshot->snapshots->moment == MOMENT_ASKED ||
           (snapshot->snapshots->moment != MOMENT_EXIT && snapshot->usage.end_ns < closing_ns);
}

static const struct interval *last_running_snapshot(const struct analysis *analysis)
{
    const struct interval **snapshots =
        selection_snapshots(&analysis->selection, analysis->profile);
    const struct interval *last = NULL;
    arreach (each, snapshots)
        if (is_of_running_program(analysis->profile, *each))
            last = *each;
    arrfree(snapshots);
    return last;
}

/* A census lags behind a heap that grows, so it has to hold over the last quarter and some cycles.
 */
static bool stays_swollen(const struct analysis *analysis, const struct memory_summary *memory)
{
    enum { MIN_CENSUSES = 2 };
    struct memory_account *accounts = memory_accounts(analysis->profile, analysis->intervals);
    uint64_t from_ns = memory->last.at_ns - (memory->last.at_ns - memory->first.at_ns) / 4;
    int censuses = 0;
    bool is_long_enough = false;
    for (size_t i = arrlenu(accounts); i-- > 0 && !is_long_enough;) {
        if (accounts[i].process != memory->last.process || accounts[i].at_ns > memory->last.at_ns)
            continue;
        if (!is_swollen(analysis->profile, &accounts[i]) ||
            accounts[i].major_heap_bytes < memory->last.major_heap_bytes / 1.2)
            break;
        censuses += analysis->intervals[i]->usage.census_ns != 0;
        is_long_enough = censuses >= MIN_CENSUSES && accounts[i].at_ns <= from_ns;
    }
    arrfree(accounts);
    return is_long_enough;
}

void find_fragmentation(struct finding **found, const struct evidence *evidence)
{
    const struct analysis *analysis = evidence->analysis;
    const struct interval *snapshot = last_running_snapshot(analysis);
    struct memory_summary memory = memory_summarise(analysis->profile, analysis->intervals);
    struct memory_account account = snapshot ? memory_of_snapshot(snapshot) : memory.last;
    if (account.resident_bytes > 0 && is_swollen(analysis->profile, &account) &&
        (snapshot || stays_swollen(analysis, &memory)))
        arrput(*found, finding_of(analysis->profile, &account));
}
