/* The steps of the timeline. */
#pragma once

#include "analysis/analysis.h"

/* Its edges are whole milliseconds, so that they can be typed as --from and --to. */
struct slice {
    uint64_t from_ns, to_ns;
    /* stb_ds array: those that a selection of it has. None while no profiled process ran. */
    const struct interval **intervals;
};

/* An stb_ds array, in order and with no gaps. */
struct slice *slices_cut(const struct analysis *analysis);
void slices_free(struct slice *slices);

/* The position of the slice that holds this moment, or of the nearest. */
size_t slices_find(const struct slice *slices, uint64_t ns);
size_t slices_find_interval(const struct slice *slices, const struct interval *interval);
