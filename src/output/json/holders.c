#include "output/json/holders.h"

#include "base/containers.h"
#include "output/holder_labels.h"
#include "output/json/values.h"

#include <math.h>

static void set_count(json_t *object, const char *key, uint64_t count)
{
    json_object_set_new(object, key, json_whole((double)count));
}

static json_t *root_of(const struct profile *profile, const struct root_name *root,
                       enum holder_kind kind)
{
    return json_pack("{ss so so so so}", "kind", label_holder_kind(kind), "module",
                     json_profile_string(profile, root->module), "function",
                     json_profile_string(profile, root->function), "file",
                     json_profile_string(profile, root->file), "line",
                     json_whole(root->file ? (double)root->line : NAN));
}

static json_t *holder_of(const struct profile *profile, const struct holder_row *row)
{
    const struct holder *holder = row->holder;
    json_t *object = root_of(profile, holder->roots, holder_kind(holder));
    set_count(object, "retained_words", holder->retained.words);
    set_count(object, "retained_off_heap_bytes",
              holder->retained.off_heap_bytes + holder->retained.fiber_bytes);
    set_count(object, "retained_fiber_bytes", holder->retained.fiber_bytes);
    json_object_set_new(object, "share_of_marking", json_number(row->share_of_marking));
    json_object_set_new(object, "grown_words", json_whole(row->grown_words));
    json_object_set_new(object, "grown_off_heap_bytes", json_whole(row->grown_off_heap_bytes));

    json_t *path = json_array(), *sharers = json_array();
    for (size_t i = 0; i < row->path_length; i++) {
        char *step = label_path_step(profile, &row->path[i]);
        json_array_append_new(path, json_string(step));
        free(step);
    }
    for (size_t i = 0; holder->root_count > 1 && i < holder->root_count; i++)
        json_array_append_new(sharers, root_of(profile, &holder->roots[i], holder->roots[i].kind));
    json_object_update_new(object,
                           json_pack("{so so sb sb}", "path", path, "sharers", sharers,
                                     "has_more_sharers", holder->has_more_roots != 0, "is_dropped",
                                     holder_kind(holder) == HOLDER_LOST_FIBERS));
    return object;
}

static json_t *snapshot_of(const struct profile *profile, const struct holders *holders)
{
    static const char *const moments[MOMENT_COUNT] = {"asked", "peak", "exit"};
    const struct usage *usage = &holders->shown->usage;
    const struct heap_snapshot *snapshot = holders->shown->snapshots;
    json_t *object =
        json_pack("{ss so so so}", "moment", moments[snapshot->moment], "at_s",
                  json_seconds((double)usage->end_ns), "compared_with_s",
                  json_seconds(holders->earlier ? (double)holders->earlier->usage.end_ns : NAN),
                  "stopped_s", json_seconds((double)snapshot->stopped_ns));
    set_count(object, "pid", profile->processes[usage->process].pid);
    set_count(object, "resident_bytes", snapshot->resident_bytes);
    set_count(object, "major_heap_words", snapshot->major_heap_words);
    set_count(object, "minor_heap_words", snapshot->minor_heap_words);
    set_count(object, "stack_bytes", snapshot->stack_bytes);
    set_count(object, "live_words", snapshot->live.words);
    set_count(object, "live_blocks", snapshot->live_blocks);
    set_count(object, "unlisted_words", holders->unlisted.words);
    set_count(object, "off_heap_bytes", snapshot->live.off_heap_bytes);
    set_count(object, "fibers", snapshot->live_fibers);
    set_count(object, "fiber_bytes", snapshot->live.fiber_bytes);
    set_count(object, "dropped_fibers", snapshot->lost_fibers);
    set_count(object, "dropped_fiber_bytes", snapshot->lost_fiber_bytes);
    return object;
}

json_t *report_json_holders(const struct analysis *analysis, const struct report_options *options)
{
    struct holders holders;
    holders_compute(&holders, analysis->profile, &analysis->selection);
    if (!holders.shown)
        return json_pack("{sn sn}", "snapshot", "holders");
    json_t *rows = json_array();
    arreach (row, holders.rows)
        if (!options->top || json_array_size(rows) < options->top)
            json_array_append_new(rows, holder_of(analysis->profile, row));
    json_t *keys =
        json_pack("{so so}", "snapshot", snapshot_of(analysis->profile, &holders), "holders", rows);
    holders_free(&holders);
    return keys;
}
