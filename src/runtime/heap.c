#include "runtime/heap.h"

#include "base/macros.h"

#include <string.h>

#define ON_4(roots)                                                                                \
    .saved_registers = (roots)-64, .local_roots = (roots), .keeps_ended_thread_current = true

static const struct heap_layout heap_layouts[] = {
    {"5.5", .saved_registers = 88, .local_roots = 192, .ephemerons = 200,
     .marks_with_prefetching = true},
    {"5.4", .saved_registers = 88, .local_roots = 192, .ephemerons = 200,
     .marks_with_prefetching = true},
    {"5.3", .saved_registers = 88, .local_roots = 160, .ephemerons = 168,
     .marks_with_prefetching = true},
    {"5.2", .saved_registers = 88, .local_roots = 152, .ephemerons = 160,
     .marks_with_prefetching = true},
    {"5.1", .saved_registers = 88, .local_roots = 152, .ephemerons = 160,
     .marks_with_prefetching = true},
    {"5.0", .saved_registers = 80, .local_roots = 160, .ephemerons = 168},
    {"4.14", ON_4(288), .chunk_head_bytes = 56, .marks_with_prefetching = true},
    {"4.13", ON_4(288), .chunk_head_bytes = 48},
    {"4.12", ON_4(288), .chunk_head_bytes = 48, .lacks_poll_points = true},
    {"4.11", ON_4(280), .chunk_head_bytes = 32, .lacks_poll_points = true},
};

const struct heap_layout *heap_layout_of(const struct runtime_layout *layout)
{
    for (size_t row = 0; row < COUNT_OF(heap_layouts); row++)
        if (strcmp(heap_layouts[row].version, layout->version) == 0)
            return &heap_layouts[row];
    return NULL;
}
