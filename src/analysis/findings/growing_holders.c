#include "analysis/findings/leaks.h"

#include "analysis/findings/growth_limits.h"
#include "analysis/holders.h"
#include "base/containers.h"

#include <math.h>

#define MIN_SHARE_OF_GROWTH 0.01
#define MIN_DROPPED_BYTES 250e3

static struct finding_place place_of(const struct profile *profile, uint64_t function,
                                     uint64_t file, uint64_t line)
{
    return (struct finding_place){function ? profile->strings[function] : NULL,
                                  file ? profile->strings[file] : NULL, line, NULL};
}

static enum leak_variant variant_of(const struct root_name *root)
{
    switch (root->kind) {
    case HOLDER_GLOBAL:
        return root->function ? LEAK_OF_VALUE : LEAK_OF_MODULE;
    case HOLDER_STACK:
        return LEAK_OF_STACK;
    case HOLDER_FINALISER:
        return LEAK_OF_FINALISER;
    case HOLDER_LOST_FIBERS:
        return LEAK_OF_PERFORM;
    default:
        return LEAK_OF_C_ROOT;
    }
}

static double sliced_share(const struct interval *snapshot, const struct holder *holder)
{
    double bytes = 0;
    arreach (held, snapshot->held)
        if (held->kind == HELD_BUFFER && &snapshot->holders[held->holder] == holder)
            bytes += (double)held->retained.off_heap_bytes;
    return bytes > 0 ? share_of(bytes, (double)holder->retained.off_heap_bytes) : 0;
}

static struct finding finding_of(const struct profile *profile, const struct holders *holders,
                                 const struct holder_row *row, double bytes)
{
    const struct root_name *root = row->holder->roots;
    const struct retained *retained = &row->holder->retained;
    enum leak_variant variant = variant_of(root);
    enum finding_kind kind =
        variant == LEAK_OF_PERFORM                                   ? FINDING_FIBER_LEAK
        : row->grown_off_heap_bytes <= row->grown_words * WORD_BYTES ? FINDING_LEAK
        : retained->fiber_bytes > retained->off_heap_bytes           ? FINDING_FIBER_LEAK
                                                                     : FINDING_OFF_HEAP_LEAK;
    struct finding finding = {
        .kind = kind,
        .variant = (int)variant,
        .place = place_of(profile, variant == LEAK_OF_MODULE ? root->module : root->function,
                          root->file, root->line),
        .weight = SNAPSHOT_WEIGHT +
                  share_of(bytes, fmax((double)holders->shown->snapshots->resident_bytes, 1)),
        .bytes = bytes,
        .part = sliced_share(holders->shown, row->holder),
    };
    if (holders->earlier)
        finding.ns = (double)holders->shown->usage.end_ns - (double)holders->earlier->usage.end_ns;
    enum held_kind telling = finding.kind == FINDING_FIBER_LEAK ? HELD_FIBER : HELD_CLOSURE;
    for (const struct path_step *step = row->path; step < row->path + row->path_length; step++) {
        const struct held *held = step->elements ? step->elements : step->held;
        if (held->kind == telling && held->blocks > 1) {
            finding.count = (double)held->blocks;
            finding.other_place = place_of(profile, held->function, held->file, held->line);
        }
    }
    return finding;
}

static bool is_dropped(const struct holder_row *row)
{
    return row->holder->roots->kind == HOLDER_LOST_FIBERS;
}

void find_growing_holders(struct finding **found, const struct evidence *evidence)
{
    const struct profile *profile = evidence->analysis->profile;
    struct holders holders;
    holders_compute(&holders, profile, &evidence->analysis->selection);
    double all_bytes = 0;
    arreach (row, holders.rows)
        all_bytes += row->keeps_growing && !is_dropped(row) ? holder_grown_bytes(row) : 0;
    bool matters =
        holders.shown && growth_matters(profile, holders.shown->usage.process, all_bytes,
                                        (double)holders.shown->snapshots->resident_bytes);
    arreach (row, holders.rows) {
        double bytes =
            is_dropped(row) ? (double)row->holder->retained.fiber_bytes : holder_grown_bytes(row);
        if (is_dropped(row)
                ? bytes >= MIN_DROPPED_BYTES
                : matters && row->keeps_growing && bytes >= MIN_SHARE_OF_GROWTH * all_bytes)
            arrput(*found, finding_of(profile, &holders, row, bytes));
    }
    holders_free(&holders);
}
