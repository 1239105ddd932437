#include "analysis/callers.h"

#include "analysis/dependencies.h"
#include "analysis/names.h"
#include "base/containers.h"

void callers_init(struct callers *callers, const struct profile *profile,
                  const struct selection *selection)
{
    *callers = (struct callers){
        .profile = profile,
        .is_library = dependencies_of_frames(profile, selection),
        .known_entry = memory_zeroed(arrlenu(profile->stacks), sizeof(uint32_t)),
    };
    for (size_t i = 1; i < arrlenu(profile->frames); i++)
        callers->is_library[i] |=
            frame_is_library(profile, &profile->frames[i], selection->libraries);
}

void callers_free(struct callers *callers)
{
    free(callers->is_library);
    free(callers->known_entry);
}

struct caller callers_find(struct callers *callers, uint64_t stack)
{
    const struct stack *stacks = callers->profile->stacks;
    if (!callers->is_library[stacks[stack].frame])
        return (struct caller){stack, 0};

    uint64_t last = stack;
    while (!callers->known_entry[last] && callers->is_library[stacks[stacks[last].caller].frame])
        last = stacks[last].caller;
    uint64_t entry = callers->known_entry[last] ? callers->known_entry[last] : last;
    for (uint64_t at = stack; at != last; at = stacks[at].caller)
        callers->known_entry[at] = (uint32_t)entry;
    return stacks[entry].caller ? (struct caller){stacks[entry].caller, entry}
                                : (struct caller){stack, 0};
}
