/* The OCaml versions that gcblame knows, one row each. Other code asks a row what it has. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Byte offsets in the domain state, from runtime/caml/domain_state.tbl. Past the first two, 0 means
 * that the version has no such field. */
struct state_offsets {
    uint16_t young_ptr, young_limit;
    uint16_t young_start, young_end, minor_heap_words;
    uint16_t minor_words, promoted_words, major_words;
    uint16_t remembered_set, minor_off_heap_pressure;
    uint16_t minor_collections, exception_handler;
    /* 4.x */
    uint16_t top_of_stack, bottom_of_stack, last_return_address;
    uint16_t major_cycles, heap_words, heap_peak_words, compactions;
    /* 5.x */
    uint16_t current_stack, c_stack, allocated_words, off_heap_pressure;
};

struct runtime_layout {
    const char *version;
    const char *marker; /* a symbol that first appears in this version */
    bool has_domains;   /* and fibers, and integer counters: OCaml 5 */
    bool has_wide_locations;
    bool saves_frame_pointer;      /* at the top of a fiber, in a build with frame pointers */
    bool tracks_major_blocks;      /* reports each to Memprof, whether or not that is on */
    bool stack_overflow_loses_ptr; /* raises it without saving the allocation pointer */
    uint8_t first_heap_statistic;  /* the slot of pool words in caml_compute_gc_stats */
    struct state_offsets state;
};

/* Newest first. A version whose layout is uncertain has several rows, with one marker; the
 * self-check picks among them. */
extern const struct runtime_layout runtime_layouts[];
extern const size_t runtime_layout_count;
