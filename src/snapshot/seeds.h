/* The roots of a walk, gathered under their names. */
#pragma once

#include "heap/graph.h"

struct seed {
    struct heap_root root;
    uint64_t *values; /* stb_ds array */
};

/* Starts as all zeros. */
struct seeds {
    struct seed *all; /* stb_ds array, in the order of their first values */
    struct {
        uint64_t key;
        size_t value;
    } * by_identity;
};

/* Roots of one kind that have the same name and `number` are one. Fills in the identity. */
struct seed *seeds_find(struct seeds *seeds, struct heap_root root, uint64_t number);

void seeds_free(struct seeds *seeds);
