#include "analysis/paths.h"

#include "base/containers.h"

void paths_init(struct paths *paths, bool joins_recursion)
{
    profile_init(&paths->tree);
    paths->joins_recursion = joins_recursion;
}

void paths_free(struct paths *paths)
{
    profile_free(&paths->tree);
}

static uint64_t step(struct paths *paths, uint64_t caller, uint64_t name)
{
    if (paths->joins_recursion && caller && paths->tree.stacks[caller].frame == name)
        return caller;
    return profile_intern_stack(&paths->tree, name, caller);
}

uint64_t paths_step(struct paths *paths, uint64_t caller, const char *name)
{
    return step(paths, caller, profile_intern_string(&paths->tree, name));
}

uint32_t *paths_of_stacks(struct paths *paths, const struct profile *profile)
{
    uint64_t *names = memory_zeroed(arrlenu(profile->frames), sizeof *names);
    for (size_t i = 1; i < arrlenu(profile->frames); i++)
        names[i] =
            profile_intern_string(&paths->tree, profile->strings[profile->frames[i].function]);
    uint32_t *path_of = memory_zeroed(arrlenu(profile->stacks), sizeof *path_of);
    for (size_t i = 1; i < arrlenu(profile->stacks); i++) {
        const struct stack *stack = &profile->stacks[i];
        path_of[i] = (uint32_t)step(paths, path_of[stack->caller], names[stack->frame]);
    }
    free(names);
    return path_of;
}

size_t paths_count(const struct paths *paths)
{
    return arrlenu(paths->tree.stacks);
}
