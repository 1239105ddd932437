#include "analysis/selection.h"

#include "analysis/names.h"
#include "base/containers.h"

#include <string.h>

static bool runs_program(const struct profile *profile, const struct process *process,
                         const char *name)
{
    const char *path = profile->strings[process->program];
    return strcmp(path, name) == 0 || strcmp(name_of_file(path), name) == 0;
}

bool selection_names_program(const struct selection *selection, const struct profile *profile)
{
    arreach (process, profile->processes)
        if (selection->focus && runs_program(profile, process, selection->focus))
            return true;
    return false;
}

bool *selection_processes(const struct selection *selection, const struct profile *profile)
{
    bool takes_all = !selection_names_program(selection, profile);
    bool *is_selected = memory_zeroed(arrlenu(profile->processes), sizeof *is_selected);
    for (size_t i = 0; i < arrlenu(profile->processes); i++)
        is_selected[i] =
            takes_all || runs_program(profile, &profile->processes[i], selection->focus);
    return is_selected;
}

static bool is_in_range(const struct selection *selection, const struct usage *usage)
{
    uint64_t middle_ns = usage->start_ns + (usage->end_ns - usage->start_ns) / 2;
    return middle_ns >= selection->from_ns && (!selection->to_ns || middle_ns < selection->to_ns);
}

static int by_process_then_position(const void *left, const void *right)
{
    const struct interval *a = *(const struct interval *const *)left;
    const struct interval *b = *(const struct interval *const *)right;
    if (a->usage.process != b->usage.process)
        return a->usage.process < b->usage.process ? -1 : 1;
    return (a > b) - (a < b);
}

static const struct interval **select_intervals(const struct selection *selection,
                                                const struct profile *profile, bool of_snapshots)
{
    const struct interval *all = selection->intervals ? selection->intervals : profile->intervals;
    size_t count = selection->intervals ? selection->interval_count : arrlenu(profile->intervals);
    bool *is_selected = selection_processes(selection, profile);
    const struct interval **selected = NULL;
    for (size_t i = 0; i < count; i++)
        if (is_selected[all[i].usage.process] && is_in_range(selection, &all[i].usage) &&
            (all[i].snapshots != NULL) == of_snapshots)
            arrput(selected, &all[i]);
    free(is_selected);
    arrsort(selected, by_process_then_position);
    return selected;
}

const struct interval **selection_intervals(const struct selection *selection,
                                            const struct profile *profile)
{
    return select_intervals(selection, profile, false);
}

const struct interval **selection_snapshots(const struct selection *selection,
                                            const struct profile *profile)
{
    return select_intervals(selection, profile, true);
}

bool selection_is_whole(const struct selection *selection, const struct profile *profile)
{
    if (selection->intervals || profile->session.is_excerpt)
        return false;
    arreach (interval, profile->intervals)
        if (!interval->snapshots && !is_in_range(selection, &interval->usage))
            return false;
    return true;
}

size_t intervals_of_process(const struct interval *const *intervals, size_t first)
{
    size_t end = first;
    while (end < arrlenu(intervals) &&
           intervals[end]->usage.process == intervals[first]->usage.process)
        end++;
    return end - first;
}
