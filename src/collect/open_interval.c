#include "collect/open_interval.h"

#include "base/containers.h"
#include "base/macros.h"

struct interval open_interval_take(struct open_interval *interval)
{
    struct interval rows = interval->rows;
    interval->rows = (struct interval){0};
    hmfree(interval->trigger_rows);
    hmfree(interval->bucket_rows);
    hmfree(interval->cpu_rows);
    hmfree(interval->clue_rows);
    return rows;
}

uint64_t open_interval_time_ns(const struct open_interval *interval, uint64_t monotonic_ns)
{
    return monotonic_ns - MIN(monotonic_ns, interval->origin_ns);
}

static void add_to_trigger(struct open_interval *out, const struct pause *pause)
{
    uint64_t key = pause->stack * REASON_COUNT + pause->reason;
    size_t row = hmget(out->trigger_rows, key);
    if (!row) {
        row = arrlenu(out->rows.triggers) + 1;
        hmput(out->trigger_rows, key, row);
        arrput(out->rows.triggers,
               ((struct trigger){.stack = pause->stack, .reason = pause->reason}));
    }
    struct trigger *trigger = &out->rows.triggers[row - 1];
    trigger->pauses++;
    trigger->minor_collections += pause->minor_collections;
    trigger->major_slices += pause->major_slices;
    trigger->wall_ns += pause->wall_ns;
    trigger->early_promoted_words += pause->early_promoted_words;
    for (int phase = 0; phase < PHASE_COUNT; phase++)
        trigger->phase_cpu_ns[phase] += pause->phase_cpu_ns[phase];
}

static void add_to_bucket(struct open_interval *out, uint64_t wall_ns)
{
    uint64_t floor_ns = pause_bucket_floor_ns(wall_ns);
    if (hmgeti(out->bucket_rows, floor_ns) < 0) {
        hmput(out->bucket_rows, floor_ns, arrlenu(out->rows.pause_buckets));
        arrput(out->rows.pause_buckets, (struct pause_bucket){.floor_ns = floor_ns});
    }
    out->rows.pause_buckets[hmget(out->bucket_rows, floor_ns)].pauses++;
}

void open_interval_add_pause(struct open_interval *out, const struct pause *pause)
{
    interval_keep_pause(&out->rows, pause);
    add_to_trigger(out, pause);
    if (!pause->is_follower)
        add_to_bucket(out, pause->wall_ns);
}

void open_interval_add_clue(struct open_interval *out, struct clue clue)
{
    uint64_t key = clue.stack * CLUE_KIND_COUNT + clue.kind;
    size_t row = hmget(out->clue_rows, key);
    if (row) {
        out->rows.clues[row - 1].weight += clue.weight;
        return;
    }
    arrput(out->rows.clues, clue);
    hmput(out->clue_rows, key, arrlenu(out->rows.clues));
}
