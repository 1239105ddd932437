#include "analysis/paths.h"

#include "base/containers.h"

void paths_init(struct paths *paths, bool joins_recursion)
{
    *paths = (struct paths){.joins_recursion = joins_recursion};
    profile_init(&paths->tree);
    arrput(paths->frames, 0);
    arrput(paths->is_new, true);
}

void paths_free(struct paths *paths)
{
    profile_free(&paths->tree);
    arrfree(paths->frames);
    arrfree(paths->is_new);
}

static uint64_t find_name(const struct paths *paths, uint64_t path, uint64_t name,
                          bool stops_at_new)
{
    for (; path && paths->tree.stacks[path].frame != name; path = paths_caller(paths, path))
        if (stops_at_new && paths->is_new[path])
            return 0;
    return path;
}

static uint32_t step(struct paths *paths, uint64_t caller, uint64_t name, uint64_t frame)
{
    if (paths->joins_recursion && caller && paths->tree.stacks[caller].frame == name)
        return (uint32_t)caller;
    uint64_t path = paths->joins_ladders ? find_name(paths, caller, name, true) : 0;
    if (!path)
        path = profile_intern_stack(&paths->tree, name, caller);
    if (path == arrlenu(paths->frames)) {
        arrput(paths->frames, (uint32_t)frame);
        bool is_new = paths->joins_ladders && !find_name(paths, caller, name, false);
        arrput(paths->is_new, is_new);
    }
    return (uint32_t)path;
}

uint64_t paths_step(struct paths *paths, uint64_t caller, const char *name)
{
    return step(paths, caller, profile_intern_string(&paths->tree, name), 0);
}

void path_finder_init(struct path_finder *finder, struct paths *paths,
                      const struct profile *profile)
{
    *finder = (struct path_finder){
        .paths = paths,
        .profile = profile,
        .path_of_stack = memory_zeroed(arrlenu(profile->stacks), sizeof(uint32_t)),
        .name_of_frame = memory_zeroed(arrlenu(profile->frames), sizeof(uint32_t)),
    };
}

void path_finder_free(struct path_finder *finder)
{
    free(finder->path_of_stack);
    free(finder->name_of_frame);
    arrfree(finder->pending);
}

uint32_t path_finder_step(struct path_finder *finder, uint32_t caller, uint64_t frame)
{
    const struct profile *profile = finder->profile;
    if (!finder->name_of_frame[frame])
        finder->name_of_frame[frame] = (uint32_t)profile_intern_string(
            &finder->paths->tree, profile->strings[profile->frames[frame].function]);
    return step(finder->paths, caller, finder->name_of_frame[frame], frame);
}

uint32_t path_finder_find(struct path_finder *finder, uint64_t stack)
{
    const struct stack *stacks = finder->profile->stacks;
    const bool *is_in_focus = finder->is_in_focus;
    for (; stack && !finder->path_of_stack[stack] && (!is_in_focus || is_in_focus[stack]);
         stack = stacks[stack].caller)
        arrput(finder->pending, (uint32_t)stack);
    uint32_t path = finder->path_of_stack[stack];
    while (arrlen(finder->pending) > 0) {
        stack = arrpop(finder->pending);
        path = finder->path_of_stack[stack] = path_finder_step(finder, path, stacks[stack].frame);
    }
    return path;
}

uint32_t *paths_of_stacks(struct paths *paths, const struct profile *profile)
{
    struct path_finder finder;
    path_finder_init(&finder, paths, profile);
    uint32_t *path_of = memory_zeroed(arrlenu(profile->stacks), sizeof *path_of);
    for (size_t stack = 1; stack < arrlenu(profile->stacks); stack++)
        path_of[stack] = path_finder_find(&finder, stack);
    path_finder_free(&finder);
    return path_of;
}

size_t paths_count(const struct paths *paths)
{
    return arrlenu(paths->tree.stacks);
}
