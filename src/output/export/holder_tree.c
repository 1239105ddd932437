#include "output/export/holder_tree.h"

#include "analysis/cost.h"
#include "base/containers.h"
#include "base/macros.h"
#include "output/holder_labels.h"

static void add_frame(struct holder_frame **frames, struct holder_frame frame,
                      const struct retained *retained)
{
    frame.heap_bytes = retained->words * WORD_BYTES;
    frame.off_heap_bytes = retained->off_heap_bytes + retained->fiber_bytes;
    if (frame.parent) {
        struct holder_frame *parent = &(*frames)[frame.parent - 1];
        parent->heap_bytes -= MIN(frame.heap_bytes, parent->heap_bytes);
        parent->off_heap_bytes -= MIN(frame.off_heap_bytes, parent->off_heap_bytes);
    }
    arrput(*frames, frame);
}

struct holder_frame *holder_tree_make(const struct profile *profile, const struct holders *holders)
{
    const struct interval *snapshot = holders->shown;
    struct holder_frame *frames = NULL;
    arreach (holder, snapshot->holders) {
        char *roots = label_sharers(profile, holder, 0);
        char *name =
            memory_format("%s%s", holder_kind(holder) == HOLDER_SHARED ? "shared by " : "", roots);
        free(roots);
        add_frame(&frames,
                  (struct holder_frame){name, profile->strings[holder->roots->file],
                                        .line = holder->roots->line},
                  &holder->retained);
    }
    arreach (held, snapshot->held)
        add_frame(&frames,
                  (struct holder_frame){
                      label_held(profile, held), profile->strings[held->file], held->line,
                      .parent = held->parent ? arrlenu(snapshot->holders) + held->parent
                                             : held->holder + 1},
                  &held->retained);
    add_frame(&frames, (struct holder_frame){memory_format("(smaller holders)"), .file = ""},
              &holders->unlisted);
    return frames;
}

void holder_tree_free(struct holder_frame *frames)
{
    arreach (frame, frames)
        free(frame->name);
    arrfree(frames);
}
