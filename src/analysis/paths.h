/* Stacks by the names of their functions alone, so that lines and profiles can be added up. */
#pragma once

#include "profile/profile.h"

/* A path is a name and the path that called it, which has a lower index. Path 0 is empty. */
struct paths {
    struct profile tree;  /* private: each stack is a path, and has a string for its frame */
    bool joins_recursion; /* a function that calls itself is one step */
};

void paths_init(struct paths *paths, bool joins_recursion);
void paths_free(struct paths *paths);

uint64_t paths_step(struct paths *paths, uint64_t caller, const char *name);

/* The path of each stack of `profile`. The caller frees the result. */
uint32_t *paths_of_stacks(struct paths *paths, const struct profile *profile);

size_t paths_count(const struct paths *paths);

static inline const char *paths_name(const struct paths *paths, uint64_t path)
{
    return paths->tree.strings[paths->tree.stacks[path].frame];
}

static inline uint64_t paths_caller(const struct paths *paths, uint64_t path)
{
    return paths->tree.stacks[path].caller;
}
