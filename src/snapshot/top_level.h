/* The top-level values of every unit, plugins' too. Each is named by the call or allocation that
 * made it, which has its line; slots that were filled from the same one are one root. */
#pragma once

#include "snapshot/code.h"
#include "snapshot/image.h"
#include "snapshot/seeds.h"

struct top_level {
    struct {
        uint64_t key;
    } * slots; /* a hash set, of those that hold a pointer */
    bool uses_fibers;
};

/* Adds them in the order in which they are linked. The caller frees `slots`. */
struct top_level top_level_add(struct seeds *seeds, struct image *image, struct code *code);
