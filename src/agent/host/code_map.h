#pragma once

#include "agent/host/host.h"
#include "wire/bare.h"

static inline bool code_map_find(const struct code_map *map, uintptr_t address,
                                 struct host_code *out)
{
    for (const struct code_map_entry *at = map->entries; at < map->entries + map->count; at++) {
        if (address >= at->start && address < at->end) {
            *out = (struct host_code){{at->path, at->bias}, at->start, at->end, at->unwind_index};
            return true;
        }
    }
    return false;
}
