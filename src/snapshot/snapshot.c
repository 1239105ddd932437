#include "snapshot/snapshot.h"

#include "base/clock.h"
#include "base/containers.h"
#include "base/procfs.h"
#include "heap/holders.h"
#include "snapshot/lost_fibers.h"
#include "snapshot/room.h"
#include "snapshot/roots.h"

#include <unistd.h>

/* The program may have grown since there was room. */
struct watch {
    const struct progress *progress;
    pid_t pid;
    uint64_t next_ns;
    bool is_short;
};

static void watch_room(void *context, enum heap_stage stage, size_t blocks)
{
    struct watch *watch = context;
    progress_count(watch->progress, stage, 0, blocks);
    if (clock_now_ns() < watch->next_ns)
        return;
    watch->next_ns = clock_now_ns() + 50 * NS_PER_MS;
    watch->is_short |= !room_check("", watch->pid, 0, &(struct error){0});
}

static void note_gaps(struct profile *profile, const struct named_roots *roots,
                      const struct walk_outcome *walked)
{
    if (roots->clipped_stacks)
        profile_add_gap(
            profile,
            "A thread was in a loop that never allocates, or in a [@@noalloc] call, so a heap "
            "snapshot lacks what only its innermost function holds.");
    if (roots->unreadable_stacks || walked->unreadable_fibers)
        profile_add_gap(
            profile, "A stack could not be read, as during a [@@noalloc] call, so a heap snapshot "
                     "lacks what only that stack holds.");
}

static bool walk_capture(struct heap_graph *graph, struct heap_snapshot *totals,
                         struct capture *capture, const struct snapshot_request *request,
                         struct error *err)
{
    struct watch watch = {&request->progress, capture->pid, 0, false};
    struct progress progress = {watch_room, &watch};
    struct image *image = image_open(&capture->copy, &capture->subject);
    struct code code;
    code_open(&code, &capture->subject, graph);
    struct blocks *blocks = blocks_open(image, &code);

    struct named_roots roots = roots_name(blocks, &capture->roots);
    struct walk_outcome walked =
        walk_heap(blocks, &roots.seeds, capture->roots.domains, &progress, &watch.is_short);
    if (roots.uses_fibers && !watch.is_short)
        totals->lost_fibers = lost_fibers_add(blocks, &walked, &progress);
    totals->stack_bytes = roots.stack_bytes;
    totals->live_blocks = walked.blocks;
    totals->live_fibers = walked.fibers;

    bool ok = false;
    if (image->has_failed || !address_space_exists(&capture->copy.space))
        capture_explain_lost_copy(err);
    else if (watch.is_short)
        error_set(err, "memory ran short meanwhile, so gcblame gave up; make room, and try again");
    else if (walked.is_full)
        error_set(err, "it has over the limit of %d live blocks", GRAPH_MAX_NODES);
    else if (blocks->has_met_moved_block && capture->subject.layout->has_domains)
        error_set_passing(err, "it was caught in the midst of a collection; try again");
    else
        ok = true;
    if (ok)
        note_gaps(request->profile, &roots, &walked);

    hmfree(walked.met_fibers);
    seeds_free(&roots.seeds);
    blocks_close(blocks);
    code_close(&code);
    image_close(image);
    return ok;
}

bool snapshot_read(struct interval *out, struct capture *capture,
                   const struct snapshot_request *request, struct error *err)
{
    /* If memory runs out, this is to be the next to go after the copy. */
    long oom_score = procfs_set_oom_score(getpid(), 999);
    struct heap_graph graph;
    graph_init(&graph, request->graph);
    struct heap_snapshot totals = capture->totals;
    bool ok = walk_capture(&graph, &totals, capture, request, err);
    capture_end(capture);
    if (ok) {
        arrput(out->snapshots, totals);
        holders_rank(&graph, request->profile, out, &request->progress);
    }
    if (ok && request->graph)
        *request->graph = graph;
    else
        graph_free(&graph);
    procfs_set_oom_score(getpid(), oom_score);
    return ok;
}
