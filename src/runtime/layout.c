#include "runtime/layout.h"

#include "base/macros.h"

/* The statistics are consecutive, and `stats` is the offset of the first. */
#define STATE_4(ptr, limit, marks, stack, stats)                                                   \
    {                                                                                              \
        .young_ptr = (ptr), .young_limit = (limit), .young_start = 48, .young_end = 56,            \
        .young_trigger = 72, .minor_heap_words = 80, .minor_off_heap_pressure = 96,                \
        .remembered_set = 104, .mark_stack = (marks), .exception_handler = 16,                     \
        .top_of_stack = (stack), .bottom_of_stack = (stack) + 8,                                   \
        .last_return_address = (stack) + 16, .minor_words = (stats),                               \
        .promoted_words = (stats) + 8, .major_words = (stats) + 16,                                \
        .minor_collections = (stats) + 24, .major_cycles = (stats) + 32,                           \
        .heap_words = (stats) + 40, .heap_peak_words = (stats) + 48, .compactions = (stats) + 56,  \
    }

/* 5.1 and later differ only in how far the fields after allocated_words have moved, and in
 * where the statistics and Memprof's trigger are. */
#define STATE_5(moved, stats, memprof)                                                             \
    {                                                                                              \
        .young_ptr = 8, .young_limit = 0, .young_start = 16, .young_end = 24, .young_trigger = 32, \
        .current_stack = 40, .exception_handler = 48, .c_stack = 64, .remembered_set = 96,         \
        .allocated_words = 128, .minor_heap_words = 264 + (moved),                                 \
        .off_heap_pressure = 304 + (moved), .minor_off_heap_pressure = 312 + (moved),              \
        .minor_words = (stats), .promoted_words = (stats) + 8, .major_words = (stats) + 16,        \
        .memprof_trigger = (memprof),                                                              \
    }

#define ON_4                                                                                       \
    .has_float_counters = true, .has_heap_policies = true, .has_gc_phase = true,                   \
    .empties_minor_heap_to_start_cycle = true, .compacts_by_inversion = true, .has_memprof = true
#define SINCE_5_0                                                                                  \
    .has_domains = true, .has_backup_threads = true, .has_thread_local_state = true,               \
    .has_fibers = true, .root_action_takes_data = true
#define EVENTS_5_0 .events = {31, 8, 11, 37, 35, 36, 17, 18}
#define SINCE_5_1 SINCE_5_0, .first_heap_statistic = 4
#define SINCE_5_3                                                                                  \
    SINCE_5_1, .has_wide_locations = true, .has_memprof = true, .passes_state_to_dispatch = true,  \
               .events = {34, 8, 12, 41, 39, 40, 20, 21}
#define SINCE_5_4 SINCE_5_3, .keeps_counters_of_ended_domains = true

const struct runtime_layout runtime_layouts[] = {
    {"5.5", "caml_mark_roots_stw", SINCE_5_4, .marks_roots_late = true,
     .state = STATE_5(40, 424, 512)},
    /* Gc.ramp_up added four fields while 5.4 was being developed. */
    {"5.4", "caml_domain_terminate", SINCE_5_4, .state = STATE_5(40, 416, 504)},
    {"5.4", "caml_domain_terminate", SINCE_5_4, .state = STATE_5(8, 384, 472)},
    {"5.3", "caml_memprof_sample_block", SINCE_5_3, .promotes_weak_keys = true,
     .state = STATE_5(8, 384, 472)},
    {"5.2", "caml_compactions_count", SINCE_5_1, .has_wide_locations = true,
     .state = STATE_5(0, 376, 0), EVENTS_5_0, .promotes_weak_keys = true},
    {"5.1", "caml_minor_collections_count", SINCE_5_1, .state = STATE_5(0, 376, 0), EVENTS_5_0,
     .promotes_weak_keys = true},
    {"5.0", "caml_orphan_alloc_stats", SINCE_5_0, .first_heap_statistic = 5, EVENTS_5_0,
     .promotes_weak_keys = true,
     .state = {.young_ptr = 8,
               .young_limit = 0,
               .young_start = 16,
               .young_end = 24,
               .current_stack = 32,
               .exception_handler = 40,
               .c_stack = 56,
               .remembered_set = 88,
               .allocated_words = 120,
               .minor_heap_words = 264,
               .off_heap_pressure = 328,
               .minor_off_heap_pressure = 336,
               .minor_words = 376,
               .promoted_words = 384,
               .major_words = 392,
               .minor_collections = 400}},
    {"4.14", "caml_ml_set_buffered", ON_4, .state = STATE_4(8, 0, 128, 200, 296)},
    {"4.13", "caml_do_exit", ON_4, .stack_overflow_loses_ptr = true,
     .state = STATE_4(8, 0, 128, 200, 296)},
    {"4.12", "caml_alloc_some", ON_4, .stack_overflow_loses_ptr = true,
     .state = STATE_4(0, 8, 128, 200, 296)},
    {"4.11", "caml_memprof_start", ON_4, .stack_overflow_loses_ptr = true,
     .state = STATE_4(0, 8, 0, 192, 288)},
};

const size_t runtime_layout_count = COUNT_OF(runtime_layouts);
