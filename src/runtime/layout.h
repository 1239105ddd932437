/* The OCaml versions that gcblame knows, one row each. Other code asks a row what it has. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Byte offsets in the domain state, from runtime/caml/domain_state.tbl. Past the first two, 0 means
 * that the version has no such field. */
struct state_offsets {
    uint16_t young_ptr, young_limit;
    uint16_t young_start, young_end, young_trigger, minor_heap_words;
    uint16_t minor_words, promoted_words, major_words;
    uint16_t remembered_set, minor_off_heap_pressure;
    uint16_t minor_collections, exception_handler;
    /* 4.x */
    uint16_t top_of_stack, bottom_of_stack, last_return_address;
    uint16_t major_cycles, heap_words, heap_peak_words, compactions, mark_stack;
    /* 5.x */
    uint16_t current_stack, c_stack, allocated_words, off_heap_pressure, memprof_trigger;
};

/* 5.x: ev_runtime_phase in caml/runtime_events.h. */
struct event_numbers {
    uint8_t following; /* EV_STW_HANDLER */
    uint8_t mark_roots, local_roots, local_roots_promote, remembered_set, remembered_set_promote;
    uint8_t ephemeron_mark, ephemeron_sweep;
};

struct runtime_layout {
    const char *version;
    const char *marker; /* a symbol that first appears in this version */

    bool has_domains;        /* which run in parallel, and stop each other to collect */
    bool has_backup_threads; /* one collects for each domain that is waiting */
    bool has_thread_local_state;
    bool has_fibers; /* else OCaml runs on the C stack, and an overflow is a fault */
    bool has_wide_locations;

    bool has_float_counters;
    bool keeps_counters_of_ended_domains; /* and the next one in that place counts on */
    bool has_heap_policies;               /* the parameters O, a and i */
    bool has_gc_phase;                    /* a slice does one phase, which a variable names */
    bool empties_minor_heap_to_start_cycle;
    bool marks_roots_late;      /* in a minor collection, and not as the cycle starts */
    bool compacts_by_inversion; /* on one thread, which holds on to the addresses of roots */
    bool root_action_takes_data;
    bool promotes_weak_keys; /* a minor collection keeps whatever a weak table or an ephemeron holds
                              */
    bool has_memprof;        /* which hears of each major block, whether or not it is on */
    bool passes_state_to_dispatch; /* as the first argument of caml_alloc_small_dispatch */
    bool stack_overflow_loses_ptr; /* raises it without saving the allocation pointer */
    uint8_t first_heap_statistic;  /* the slot of pool words in caml_compute_gc_stats */
    struct event_numbers events;
    struct state_offsets state;
};

/* Newest first. A version whose layout is uncertain has several rows, with one marker; the
 * self-check picks among them. */
extern const struct runtime_layout runtime_layouts[];
extern const size_t runtime_layout_count;
