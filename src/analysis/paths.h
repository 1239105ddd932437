/* Stacks by the names of their functions alone, so that lines and profiles can be added up.
 * Every call tree and flame graph is made of these. */
#pragma once

#include "profile/profile.h"

/* A path is a name and the path that called it, which has a lower index. Path 0 is empty. */
struct paths {
    struct profile tree;  /* private: each stack is a path, and has a string for its frame */
    uint32_t *frames;     /* stb_ds array, by path: the frame that first made it; 0 if none did */
    bool joins_recursion; /* a function that calls itself is one step */

    /* For the caller to set, before any step. A path that comes round to a function again goes back
     * to it, if it has met no new function since: so it loses none. */
    bool joins_ladders;
    bool *is_new; /* private: stb_ds array, by path: no caller has its name */
};

void paths_init(struct paths *paths, bool joins_recursion);
void paths_free(struct paths *paths);

uint64_t paths_step(struct paths *paths, uint64_t caller, const char *name);

/* Turns the stacks of one profile into paths, as they are asked for. */
struct path_finder {
    struct paths *paths;
    const struct profile *profile;

    /* For the caller to set: NULL, or one for each stack. A path begins where it enters the focus.
     */
    const bool *is_in_focus;

    uint32_t *path_of_stack, *name_of_frame, *pending; /* private */
};

void path_finder_init(struct path_finder *finder, struct paths *paths,
                      const struct profile *profile);
void path_finder_free(struct path_finder *finder);

/* All calls together take time linear in the number of stacks. */
uint32_t path_finder_find(struct path_finder *finder, uint64_t stack);

/* The path that `frame` makes after `caller`, for one who walks a stack the other way. */
uint32_t path_finder_step(struct path_finder *finder, uint32_t caller, uint64_t frame);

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
