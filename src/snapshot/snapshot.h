/* From a capture to the holders of its memory. */
#pragma once

#include "profile/profile.h"
#include "snapshot/capture.h"

#include <stdio.h>

struct snapshot_request {
    struct profile *profile; /* gains strings, and gaps */
    struct progress progress;
    struct heap_graph *graph; /* to receive the whole graph, with its fields, on success; or NULL */
};

/* Ends the capture as soon as it has been read. Fills in all of `out` but its usage and its moment.
 * A message is as for capture_take. */
bool snapshot_read(struct interval *out, struct capture *capture,
                   const struct snapshot_request *request, struct error *err);
