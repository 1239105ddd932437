/* Who holds the memory in a heap snapshot, and who has grown since an earlier one. */
#pragma once

#include "analysis/selection.h"

enum { PATH_MAX_STEPS = 4 };

/* `elements` is set if `held` is a list with one of those in each cell. */
struct path_step {
    const struct held *held, *elements;
};

struct holder_row {
    const struct holder *holder;
    double share_of_marking; /* an estimate */

    /* Since the earlier snapshot; NAN without one. Fibers count as off-heap here. */
    double grown_words, grown_off_heap_bytes;
    bool has_grown;     /* by enough to mention */
    bool keeps_growing; /* and no other snapshot shows that it has stopped, or let go */

    /* From its root to where the size is. */
    struct path_step path[PATH_MAX_STEPS];
    size_t path_length;
};

struct holders {
    /* The last snapshot if the user chose its time, and otherwise the largest; NULL if none. */
    const struct interval *shown;
    const struct interval *earlier; /* of the same process, to compare with; or NULL */
    /* The same two by resident memory, which can go on growing after live data has peaked. */
    const struct interval *fullest, *before_fullest;
    struct holder_row *rows;  /* stb_ds array, the largest first */
    struct retained unlisted; /* under holders too small to be kept */
};

void holders_compute(struct holders *out, const struct profile *profile,
                     const struct selection *selection);
void holders_free(struct holders *holders);

static inline double holder_grown_bytes(const struct holder_row *row)
{
    return row->grown_words * 8 + row->grown_off_heap_bytes;
}

/* All that its holders retain, listed or not: what is live, and the lost fibers. */
struct retained snapshot_retained(const struct heap_snapshot *snapshot);
