#include "analysis/holders.h"

#include "analysis/summary.h"
#include "base/containers.h"
#include "base/macros.h"

#include <math.h>

struct retained snapshot_retained(const struct heap_snapshot *snapshot)
{
    struct retained all = snapshot->live;
    all.fiber_bytes += snapshot->lost_fiber_bytes;
    return all;
}

static uint64_t snapshot_size_bytes(const struct heap_snapshot *snapshot)
{
    struct retained all = snapshot_retained(snapshot);
    return retained_bytes(&all);
}

/* The first of all, or else one from about halfway, when starting up is over. */
static const struct interval *to_compare_with(const struct interval *const *snapshots, size_t later)
{
    const struct usage *end = &snapshots[later]->usage;
    bool was_asked = snapshots[later]->snapshots->moment == MOMENT_ASKED;
    const struct interval *earlier = NULL;
    for (size_t i = 0; i < later; i++) {
        const struct usage *usage = &snapshots[i]->usage;
        if (usage->process == end->process &&
            (!earlier || (!was_asked && usage->end_ns <= end->end_ns / 2)))
            earlier = snapshots[i];
    }
    return earlier;
}

static void choose_snapshots(struct holders *out, const struct interval *const *snapshots)
{
    size_t count = arrlenu(snapshots), shown = count - 1;
    bool was_asked = snapshots[shown]->snapshots->moment == MOMENT_ASKED;
    for (size_t i = shown; !was_asked && i-- > 0;)
        if (snapshot_size_bytes(snapshots[i]->snapshots) >
            snapshot_size_bytes(snapshots[shown]->snapshots))
            shown = i;
    out->shown = snapshots[shown];
    out->earlier = to_compare_with(snapshots, shown);

    size_t fullest = shown;
    for (size_t i = shown + 1; i < count; i++)
        if (snapshots[i]->usage.process == out->shown->usage.process &&
            snapshots[i]->snapshots->resident_bytes > snapshots[fullest]->snapshots->resident_bytes)
            fullest = i;
    out->fullest = snapshots[fullest];
    out->before_fullest = to_compare_with(snapshots, fullest);
}

static double outside_bytes(const struct retained *retained)
{
    return (double)retained->off_heap_bytes + (double)retained->fiber_bytes;
}

/* Requests in flight move a steady service's holders by less than this. */
static bool is_growth(double grown_bytes, double now_bytes)
{
    return grown_bytes >= 250e3 && grown_bytes >= 0.02 * now_bytes;
}

struct size {
    double words, outside_bytes;
};

struct keyed_size {
    uint64_t key;
    struct size value;
};

static void add_size(struct keyed_size **sizes, uint64_t key, const struct retained *retained,
                     int sign)
{
    struct size size = hmget(*sizes, key);
    size.words += sign * (double)retained->words;
    size.outside_bytes += sign * outside_bytes(retained);
    hmput(*sizes, key, size);
}

/* Takes a holder's growth out of its family's, and gives no more than is left of that. */
static double take_growth(double grown, double *family_grown)
{
    double taken = fmin(grown, fmax(*family_grown, 0));
    *family_grown -= fmax(taken, 0);
    return taken;
}

/* A table that a request's stack points into at one moment has another holder then, and has not
 * grown. */
static void compare(struct holders *holders)
{
    struct keyed_size *before = NULL, *families = NULL;
    arreach (holder, holders->earlier->holders) {
        add_size(&before, holder->identity, &holder->retained, 1);
        add_size(&families, holder->family, &holder->retained, -1);
    }
    arreach (holder, holders->shown->holders)
        add_size(&families, holder->family, &holder->retained, 1);
    arreach (row, holders->rows) {
        const struct holder *holder = row->holder;
        struct size then = hmget(before, holder->identity),
                    *family = &hmgetp(families, holder->family)->value;
        row->grown_words = take_growth((double)holder->retained.words - then.words, &family->words);
        row->grown_off_heap_bytes = take_growth(
            outside_bytes(&holder->retained) - then.outside_bytes, &family->outside_bytes);
        row->has_grown =
            is_growth(holder_grown_bytes(row), (double)retained_bytes(&holder->retained));
    }
    hmfree(before);
    hmfree(families);
}

static struct keyed_size *family_sizes(const struct interval *snapshot)
{
    struct keyed_size *sizes = NULL;
    arreach (holder, snapshot->holders)
        add_size(&sizes, holder->family, &holder->retained, 1);
    return sizes;
}

static double family_bytes(struct keyed_size **sizes, const struct holder_row *row)
{
    struct size size = hmget(*sizes, row->holder->family);
    return size.words * 8 + size.outside_bytes;
}

/* When a snapshot was taken, on a clock that stands still in pauses: nothing can grow then. */
static double running_ns(const struct profile *profile, const struct interval *snapshot)
{
    uint64_t at_ns = snapshot->usage.end_ns, paused_ns = 0;
    arreach (interval, profile->intervals)
        arreach (pause, interval->pauses)
            if (interval->usage.process == snapshot->usage.process && pause->domain == 0 &&
                pause->start_ns < at_ns)
                paused_ns += MIN(pause->wall_ns, at_ns - pause->start_ns);
    return (double)at_ns - (double)paused_ns;
}

/* A table that is filled once has stopped by the last stretch. Work in progress is gone at the end.
 * That stretch must be long enough to tell. */
static void judge_growth(struct holders *holders, const struct profile *profile,
                         const struct interval *const *snapshots)
{
    uint64_t process = holders->shown->usage.process;
    double span_ns = running_ns(profile, holders->shown) - running_ns(profile, holders->earlier);
    const struct interval *last = holders->shown, *late = holders->earlier;
    arreach (each, snapshots)
        last = (*each)->usage.process == process ? *each : last;
    double last_ns = running_ns(profile, last);
    arreach (each, snapshots)
        if ((*each)->usage.process == process && (*each)->usage.end_ns > late->usage.end_ns &&
            running_ns(profile, *each) <= last_ns - span_ns / 4)
            late = *each;
    double stretch = share_of(last_ns - running_ns(profile, late), span_ns);
    struct keyed_size *at_shown = family_sizes(holders->shown), *at_late = family_sizes(late),
                      *at_last = family_sizes(last);
    arreach (row, holders->rows) {
        double grown_bytes = holder_grown_bytes(row), last_bytes = family_bytes(&at_last, row);
        row->keeps_growing = row->has_grown &&
                             last_bytes >= family_bytes(&at_shown, row) - grown_bytes / 2 &&
                             last_bytes - family_bytes(&at_late, row) >= grown_bytes * stretch / 10;
    }
    hmfree(at_shown);
    hmfree(at_late);
    hmfree(at_last);
}

static bool fans_out(const struct held *from, const struct held *to)
{
    return to->blocks / 2 > from->blocks;
}

/* Follows the heaviest child while it has a third of the holder's size. Many closures of one
 * function name a line to look at, which says more than the shape of what each holds. */
static const struct held **heavy_chain(const struct interval *snapshot, const uint32_t *heaviest,
                                       uint32_t first)
{
    const struct held **chain = NULL;
    bool has_met_closures = false;
    for (uint32_t next = first; next; next = heaviest[next]) {
        const struct held *held = &snapshot->held[next - 1];
        uint64_t whole_bytes = retained_bytes(&snapshot->holders[held->holder].retained);
        if (retained_bytes(&held->retained) < whole_bytes / 3 ||
            (has_met_closures && fans_out(arrlast(chain), held)))
            break;
        has_met_closures |=
            (held->kind == HELD_CLOSURE || held->kind == HELD_FIBER) && held->blocks >= 16;
        arrput(chain, held);
    }
    return chain;
}

/* A plain block tells little, unless the size is in it and nothing better stands for it. Of
 * closures that wrap each other one to one, the innermost is the user's. */
static bool is_telling(const struct held *const *chain, size_t at, const struct held *last_told)
{
    const struct held *held = chain[at];
    bool is_last = at + 1 == arrlenu(chain);
    if (held->kind == HELD_BLOCK)
        return is_last &&
               (!last_told || last_told->kind != HELD_CLOSURE || fans_out(last_told, held));
    if (held->kind == HELD_CONTINUATION || held->kind == HELD_LAZY)
        return is_last;
    for (size_t next = at + 1; held->kind == HELD_CLOSURE && next < arrlenu(chain); next++) {
        if (fans_out(held, chain[next]))
            break;
        if (chain[next]->kind == HELD_CLOSURE && chain[next]->file)
            return false;
    }
    return true;
}

static void find_path(struct holder_row *row, const struct held *const *chain)
{
    const struct held *last_told = NULL;
    for (size_t at = 0; at < arrlenu(chain); at++) {
        if (!is_telling(chain, at, last_told))
            continue;
        struct path_step *last = last_told ? &row->path[row->path_length - 1] : NULL;
        bool are_elements = last && !last->elements && last_told->kind == HELD_LIST &&
                            last_told->runs == 1 && chain[at]->blocks - last_told->blocks <= 1;
        last_told = chain[at];
        if (are_elements) {
            last->elements = last_told;
            continue;
        }
        if (row->path_length == PATH_MAX_STEPS) { /* its two ends matter most */
            row->path[PATH_MAX_STEPS - 2] = row->path[PATH_MAX_STEPS - 1];
            row->path_length--;
        }
        row->path[row->path_length++] = (struct path_step){last_told, NULL};
    }
}

static void find_paths(struct holders *holders)
{
    const struct interval *snapshot = holders->shown;
    /* Each is 1 + the position of a row. */
    uint32_t *of_held = memory_zeroed(arrlenu(snapshot->held) + 1, sizeof *of_held);
    uint32_t *of_holder = memory_zeroed(arrlenu(snapshot->holders), sizeof *of_holder);
    arreach (held, snapshot->held) {
        uint32_t *heaviest = held->parent ? &of_held[held->parent] : &of_holder[held->holder];
        if (!*heaviest || retained_bytes(&held->retained) >
                              retained_bytes(&snapshot->held[*heaviest - 1].retained))
            *heaviest = (uint32_t)(held - snapshot->held) + 1;
    }
    arreach (row, holders->rows) {
        const struct held **chain = heavy_chain(snapshot, of_held, of_holder[row - holders->rows]);
        find_path(row, chain);
        arrfree(chain);
    }
    free(of_held);
    free(of_holder);
}

static void take_away(struct retained *whole, const struct retained *part)
{
    whole->words -= MIN(part->words, whole->words);
    whole->off_heap_bytes -= MIN(part->off_heap_bytes, whole->off_heap_bytes);
    whole->fiber_bytes -= MIN(part->fiber_bytes, whole->fiber_bytes);
}

void holders_compute(struct holders *out, const struct profile *profile,
                     const struct selection *selection)
{
    *out = (struct holders){0};
    const struct interval **snapshots = selection_snapshots(selection, profile);
    if (!snapshots)
        return;
    choose_snapshots(out, snapshots);

    const struct heap_snapshot *totals = out->shown->snapshots;
    out->unlisted = snapshot_retained(totals);
    arreach (holder, out->shown->holders) {
        double share = share_of((double)holder->marking_ns, (double)totals->marking_ns);
        arrput(out->rows, ((struct holder_row){.holder = holder,
                                               .share_of_marking = share,
                                               .grown_words = NAN,
                                               .grown_off_heap_bytes = NAN}));
        take_away(&out->unlisted, &holder->retained);
    }
    find_paths(out);
    if (out->earlier) {
        compare(out);
        judge_growth(out, profile, snapshots);
    }
    arrfree(snapshots);
}

void holders_free(struct holders *holders)
{
    arrfree(holders->rows);
}
