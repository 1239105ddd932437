/* The runtime's symbols that gcblame uses. ocamlopt exports them all, so they survive strip.
 * Where versions differ in a name only, the other name follows. */
#pragma once

#include "runtime/layout.h"

/* Functions that the agent may wrap. */
#define RUNTIME_WRAPPED_SYMBOLS(X)                                                                 \
    X(START_PROGRAM, "caml_start_program", NULL)                                                   \
    X(CALLBACK_ASM, "caml_callback_asm", NULL)                                                     \
    X(CALLBACK2_ASM, "caml_callback2_asm", NULL)                                                   \
    X(CALLBACK3_ASM, "caml_callback3_asm", NULL)                                                   \
    X(CALLBACK, "caml_callback_exn", NULL)                                                         \
    X(CALLBACK2, "caml_callback2_exn", NULL)                                                       \
    X(CALLBACK3, "caml_callback3_exn", NULL)                                                       \
    X(C_CALL, "caml_c_call", NULL)                                                                 \
    X(C_CALL_STACK_ARGS, "caml_c_call_stack_args", NULL)                                           \
    X(RETURN_TO_C, "caml_start_program", NULL) /* within it: every callback ends there */          \
    X(RAISE_EXCEPTION, "caml_raise_exception", NULL)                                               \
    X(RAISE_STACK_OVERFLOW, "caml_raise_stack_overflow", NULL)                                     \
    X(GARBAGE_COLLECTION, "caml_garbage_collection", NULL)                                         \
    X(ENTER_BLOCKING, "caml_enter_blocking_section", NULL)                                         \
    X(ENTER_BLOCKING_NO_PENDING, "caml_enter_blocking_section_no_pending", NULL)                   \
    X(PREEMPT, "caml_process_external_interrupt", "caml_poll_gc_work")                             \
    X(ALLOC_CUSTOM_MEM, "caml_alloc_custom_mem", NULL)                                             \
    X(RAISE_UNHANDLED, "caml_raise_unhandled_effect", NULL)                                        \
    X(FINALISE_BIGARRAY, "caml_ba_finalize", NULL)                                                 \
    X(ALLOC_CUSTOM, "caml_alloc_custom", NULL)                                                     \
    X(SPEED_UP, "caml_adjust_gc_speed", NULL)                                                      \
    X(REGISTER_ROOT, "caml_register_global_root", NULL)                                            \
    X(REGISTER_GENERATIONAL_ROOT, "caml_register_generational_global_root", NULL)                  \
    X(REGISTER_FINALISER, "caml_final_register", NULL)                                             \
    X(REGISTER_LAST_FINALISER, "caml_final_register_called_without_value", NULL)                   \
    X(SCAN_GLOBAL_ROOTS, "caml_scan_global_roots", NULL)                                           \
    X(SCAN_YOUNG_GLOBAL_ROOTS, "caml_scan_global_young_roots", NULL)                               \
    X(PROMOTE_FROM_STACKS, "caml_oldify_local_roots", NULL)                                        \
    X(MARK_FROM_STACKS, "caml_darken_all_roots_start", NULL)                                       \
    X(ALLOC_MAJOR, "caml_alloc_shr", NULL)                                                         \
    X(TRACK_MAJOR_BLOCK, "caml_memprof_track_alloc_shr", NULL)                                     \
    X(TRACK_INTERNED, "caml_memprof_track_interned", NULL)                                         \
    X(SAMPLE_BLOCK, "caml_memprof_sample_block", NULL)                                             \
    X(DISPATCH, "caml_alloc_small_dispatch", NULL)                                                 \
    X(SAMPLE_YOUNG, "caml_memprof_track_young", "caml_memprof_sample_young")                       \
    X(RENEW_TRIGGER, "caml_memprof_renew_minor_sample", "caml_memprof_set_trigger")                \
    X(MEMPROF_ENTER_THREAD, "caml_memprof_enter_thread", "caml_memprof_restore_th_ctx")            \
    X(MEMPROF_START, "caml_memprof_start", NULL)                                                   \
    X(MEMPROF_STOP, "caml_memprof_stop", NULL)                                                     \
    X(MEMPROF_RUN_CALLBACKS, "caml_memprof_handle_postponed_exn",                                  \
      "caml_memprof_run_callbacks_res")                                                            \
    X(MINOR_HEAP_EMPTIED, "caml_final_empty_young", NULL)                                          \
    X(MAJOR_SLICE, "caml_major_collection_slice", NULL)                                            \
    X(FINISH_CYCLE, "caml_finish_major_cycle", NULL)                                               \
    X(FINISH_MARKING, "caml_finish_marking", NULL)                                                 \
    X(FINISH_SWEEPING, "caml_finish_sweeping", NULL)                                               \
    X(SWEEP, "caml_sweep", NULL)                                                                   \
    X(COMPACT, "caml_compact_heap", NULL)                                                          \
    X(MARKING_DONE, "caml_final_update_clean_phase", NULL)                                         \
    X(ROTATE_COLOURS, "caml_cycle_heap_from_stw_single", "caml_cycle_heap_stw")                    \
    X(BEGIN_CYCLE, "caml_cycle_heap", NULL)                                                        \
    X(MARK_ROOTS, "caml_mark_roots_stw", NULL)                                                     \
    X(STOP_THE_WORLD, "caml_try_run_on_all_domains_with_spin_work", NULL)                          \
    X(EMPTY_MINOR_HEAPS, "caml_empty_minor_heaps_once", NULL)                                      \
    X(EVENT_BEGINS, "caml_ev_begin", NULL)                                                         \
    X(EVENT_ENDS, "caml_ev_end", NULL)                                                             \
    X(HANDLE_GC_INTERRUPT, "caml_handle_gc_interrupt", NULL)                                       \
    X(RUN_FINALISERS, "caml_final_do_calls_exn", "caml_final_do_calls_res")                        \
    X(GC_MINOR, "caml_gc_minor", NULL)                                                             \
    X(GC_MAJOR, "caml_gc_major", NULL)                                                             \
    X(GC_MAJOR_SLICE, "caml_gc_major_slice", NULL)                                                 \
    X(GC_FULL_MAJOR, "caml_gc_full_major", NULL)                                                   \
    X(GC_COMPACTION, "caml_gc_compaction", NULL)                                                   \
    X(GC_SET, "caml_gc_set", NULL)                                                                 \
    X(GC_STAT, "caml_gc_stat", NULL)                                                               \
    X(DOMAIN_BEGINS, "caml_init_major_gc", NULL)                                                   \
    X(DOMAIN_ENDS, "caml_teardown_major_gc", NULL)                                                 \
    X(ZERO_COUNTERS, "caml_orphan_alloc_stats", NULL)                                              \
    X(END_DOMAIN, "caml_domain_terminate", NULL)                                                   \
    X(STOP_ALL_DOMAINS, "caml_stop_all_domains", NULL)                                             \
    X(FREE_RUNTIME, "caml_stat_destroy_pool", NULL)                                                \
    X(DIGEST_BLOCK, "caml_md5_block", NULL)                                                        \
    X(INSTALL_SIGNAL_HANDLER, "caml_install_signal_handler", NULL)                                 \
    X(UNIX_SIGPROCMASK, "caml_unix_sigprocmask", "unix_sigprocmask")                               \
    X(THREAD_SIGMASK, "caml_thread_sigmask", NULL)                                                 \
    X(UNIX_EXIT, "caml_unix_exit", "unix_exit")                                                    \
    X(UNIX_EXECV, "caml_unix_execv", "unix_execv")                                                 \
    X(UNIX_EXECVE, "caml_unix_execve", "unix_execve")                                              \
    X(UNIX_EXECVP, "caml_unix_execvp", "unix_execvp")                                              \
    X(FORK, "fork", NULL) /* these two are only found in a static program */                       \
    X(EXIT, "exit", NULL)                                                                          \
    X(UNIX_FORK, "caml_unix_fork", NULL) /* in place of fork, if that has no name */               \
    X(UNIX_EXECVPE, "caml_unix_execvpe", "unix_execvpe")

/* What it only reads, calls or chains. The parameters are in the order s, o, O, a, i, M, m, n. */
#define RUNTIME_USED_SYMBOLS(X)                                                                    \
    X(STATE, "Caml_state", NULL)                                                                   \
    X(MINOR_WORDS, "caml_gc_minor_words_unboxed", NULL)                                            \
    X(INTERRUPTS_QUEUED, "caml_incoming_interrupts_queued", NULL)                                  \
    X(COMPUTE_STATS, "caml_compute_gc_stats", NULL)                                                \
    X(INIT_DOMAIN_SELF, "caml_init_domain_self", NULL)                                             \
    X(INVERT_ROOT, "caml_invert_root", NULL)                                                       \
    X(MINOR_BEGIN_HOOK, "caml_minor_gc_begin_hook", NULL)                                          \
    X(MINOR_END_HOOK, "caml_minor_gc_end_hook", NULL)                                              \
    X(SLICE_BEGIN_HOOK, "caml_major_slice_begin_hook", NULL)                                       \
    X(SLICE_END_HOOK, "caml_major_slice_end_hook", NULL)                                           \
    X(FINALISE_BEGIN_HOOK, "caml_finalise_begin_hook", NULL)                                       \
    X(SCAN_ROOTS_HOOK, "caml_scan_roots_hook", NULL)                                               \
    X(DYNLINK_HOOK, "caml_natdynlink_hook", NULL)                                                  \
    X(ALLOCATED_WORDS, "caml_allocated_words", NULL)                                               \
    X(OFF_HEAP_PRESSURE, "caml_extra_heap_resources", NULL)                                        \
    X(MEMPROF_TRIGGER, "caml_memprof_young_trigger", NULL)                                         \
    X(DESCRIPTORS, "caml_frame_descriptors", NULL)                                                 \
    X(DESCRIPTORS_MASK, "caml_frame_descriptors_mask", NULL)                                       \
    X(GET_DESCRIPTORS, "caml_get_frame_descrs", NULL)                                              \
    X(FIND_DESCRIPTOR, "caml_find_frame_descr", NULL)                                              \
    X(GC_PHASE, "caml_gc_phase", NULL)                                                             \
    X(GC_SUBPHASE, "caml_gc_subphase", NULL)                                                       \
    X(EPHEMERONS, "caml_ephe_list_head", NULL)                                                     \
    X(COLOURS, "caml_global_heap_state", NULL)                                                     \
    X(DOMAINS_RUNNING, "caml_num_domains_running", NULL)                                           \
    X(MINOR_COLLECTIONS, "caml_minor_collections_count", NULL)                                     \
    X(MAJOR_CYCLES, "caml_major_cycles_completed", NULL)                                           \
    X(COMPACTIONS, "caml_compactions_count", NULL)                                                 \
    X(SPACE_OVERHEAD, "caml_percent_free", NULL)                                                   \
    X(MAX_OVERHEAD, "caml_percent_max", NULL)                                                      \
    X(ALLOCATION_POLICY, "caml_allocation_policy", NULL)                                           \
    X(HEAP_INCREMENT, "caml_major_heap_increment", NULL)                                           \
    X(CUSTOM_MAJOR_RATIO, "caml_custom_major_ratio", NULL)                                         \
    X(CUSTOM_MINOR_RATIO, "caml_custom_minor_ratio", NULL)                                         \
    X(CUSTOM_MINOR_MAX_BYTES, "caml_custom_minor_max_bsz", NULL)                                   \
    X(RUNS_HANDLERS_AT_ONCE, "caml_try_leave_blocking_section_hook", NULL)                         \
    X(RAISE, "caml_raise_exn", NULL)                                                               \
    X(RERAISE, "caml_reraise_exn", NULL)                                                           \
    X(GROW_FIBER, "caml_call_realloc_stack", NULL)                                                 \
    X(FREE_SIGNAL_STACK, "caml_stop_stack_overflow_detection", NULL)                               \
    X(INT32_OPS, "caml_int32_ops", NULL)                                                           \
    X(INT64_OPS, "caml_int64_ops", NULL)                                                           \
    X(NATIVEINT_OPS, "caml_nativeint_ops", NULL)

#define RUNTIME_SYMBOL_ENUMERATOR(id, name, other_name) SYMBOL_##id,
enum runtime_symbol {
    RUNTIME_WRAPPED_SYMBOLS(RUNTIME_SYMBOL_ENUMERATOR)
        RUNTIME_USED_SYMBOLS(RUNTIME_SYMBOL_ENUMERATOR) SYMBOL_COUNT,
    SYMBOL_WRAPPED_COUNT = SYMBOL_STATE
};

/* `variant` is 0 or 1. The second name may be NULL. */
const char *runtime_symbol_name(enum runtime_symbol symbol, int variant);

/* Whether the agent cannot do without it. Others are not linked into every program. */
bool runtime_needs_symbol(const struct runtime_layout *layout, bool is_bytecode,
                          enum runtime_symbol symbol);

/* Reads each of the counters of words. */
#define RUNTIME_COUNTERS_FUNCTION "caml_gc_counters"

/* Reads the pointer that leads to the remembered set. */
#define RUNTIME_WRITE_BARRIER "caml_initialize"

/* The addresses of the program's frame tables, and then 0. */
#define RUNTIME_FRAME_TABLES "caml_frametable"

/* Every OCaml runtime of any version exports this, and only native code the second. */
#define RUNTIME_ANY_MARKER "caml_gc_minor"
#define RUNTIME_NATIVE_MARKER "caml_call_gc"

/* Only OxCaml exports this. Its domain state and frame descriptors are not OCaml's. */
#define RUNTIME_OXCAML_MARKER "caml_local_realloc"

/* The code that calls each unit's initialiser. It is not beside the runtime if that is shared. */
#define RUNTIME_PROGRAM_MARKER "caml_program"

/* Sys.sigurg. */
enum { RUNTIME_SIGURG = -26 };

/* Every Dynlink plugin exports this. */
#define RUNTIME_PLUGIN_MARKER "caml_plugin_header"

/* Runs all of a program's bytecode. */
#define RUNTIME_INTERPRETER "caml_interprete"

/* On 5.x, the thread-local pointer to the domain state. */
#define RUNTIME_THREAD_STATE "caml_state"
