#include "page/holders.h"

#include "base/containers.h"
#include "output/export/holder_tree.h"
#include "output/memory_labels.h"
#include "page/reply.h"

#include <math.h>

static void reply_frame(const struct holder_frame *frame, const struct holder_row *row)
{
    reply_object(NULL);
    reply_text("name", frame->name);
    reply_text("file", frame->file);
    reply_count("line", frame->line);
    reply_count("parent", frame->parent);
    reply_count("heapBytes", frame->heap_bytes);
    reply_count("offHeapBytes", frame->off_heap_bytes);
    reply_number("marking", row ? row->share_of_marking : NAN);
    reply_number("grownBytes", row && row->has_grown ? holder_grown_bytes(row) : NAN);
    reply_end();
}

void page_reply_holders(const struct analysis *analysis)
{
    struct holders holders;
    holders_compute(&holders, analysis->profile, &analysis->selection);
    if (!holders.shown)
        return;
    const struct interval *shown = holders.shown;
    reply_count("atNs", shown->usage.end_ns);
    reply_number("earlierNs", holders.earlier ? (double)holders.earlier->usage.end_ns : NAN);
    reply_count("pid", analysis->profile->processes[shown->usage.process].pid);
    struct memory_account account = memory_of_snapshot(shown);
    reply_number("residentBytes", account.resident_bytes);
    reply_made_text("parts", label_memory_parts(&account));

    struct holder_frame *frames = holder_tree_make(analysis->profile, &holders);
    const struct holder_row **rows = memory_zeroed(arrlenu(frames), sizeof(void *));
    arreach (row, holders.rows)
        rows[row->holder - shown->holders] = row;
    reply_list("frames");
    arreach (frame, frames)
        reply_frame(frame, rows[frame - frames]);
    reply_end();
    free(rows);
    holder_tree_free(frames);
    holders_free(&holders);
}
