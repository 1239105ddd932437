#include "runtime/state.h"

#include "base/macros.h"

#include <string.h>

/* caml/major_gc.h, 4.x */
enum { CAML_PHASE_MARK, CAML_PHASE_CLEAN, CAML_PHASE_SWEEP };

static uint64_t statistic(const struct runtime *runtime, uint64_t bits)
{
    double on_4x;
    memcpy(&on_4x, &bits, sizeof on_4x);
    return !runtime->layout.has_float_counters ? bits : (uint64_t)(int64_t)on_4x;
}

static uint64_t global_or(const struct runtime *runtime, enum runtime_symbol symbol,
                          uint64_t absent)
{
    return runtime->symbols[symbol] ? *(volatile uint64_t *)runtime->symbols[symbol] : absent;
}

const uintptr_t *runtime_recent_major_words(const struct runtime *runtime, struct caml_state *state)
{
    if (!runtime->layout.state.allocated_words)
        return runtime->symbols[SYMBOL_ALLOCATED_WORDS];
    return (const uintptr_t *)&STATE_FIELD(runtime, state, allocated_words);
}

struct word_counts runtime_word_counts(const struct runtime *runtime, struct caml_state *state)
{
    uint64_t young_bytes =
        STATE_FIELD(runtime, state, young_end) - STATE_FIELD(runtime, state, young_ptr);
    uint64_t promoted = statistic(runtime, STATE_FIELD(runtime, state, promoted_words));
    uint64_t major = statistic(runtime, STATE_FIELD(runtime, state, major_words)) +
                     *runtime_recent_major_words(runtime, state);
    return (struct word_counts){
        .minor = statistic(runtime, STATE_FIELD(runtime, state, minor_words)) + young_bytes / 8,
        .direct = major - promoted,
        .promoted = promoted,
    };
}

bool runtime_passes_self_check(const struct runtime *runtime)
{
    /* No two sums or differences of these words are the same. */
    uint64_t words[128];
    for (uint64_t i = 0; i < COUNT_OF(words); i++)
        words[i] = (i + 1) * (i + 1) * (i + 1) * 4096;
    struct caml_state *mock = (struct caml_state *)words;
    double counted = (double)STATE_FIELD(runtime, mock, minor_words);
    if (runtime->layout.has_float_counters)
        memcpy((char *)words + runtime->layout.state.minor_words, &counted, sizeof counted);

    struct caml_state *volatile *variable =
        runtime_state_variable(runtime, __builtin_thread_pointer());
    struct caml_state *own = *variable;
    double (*minor_words)(void) = runtime->symbols[SYMBOL_MINOR_WORDS];
    *variable = mock;
    double theirs = minor_words();
    *variable = own;
    return theirs == (double)runtime_word_counts(runtime, mock).minor;
}

struct collection_counts runtime_collections(const struct runtime *runtime,
                                             struct caml_state *state)
{
    uint64_t minor = runtime->layout.state.minor_collections
                         ? STATE_FIELD(runtime, state, minor_collections)
                         : global_or(runtime, SYMBOL_MINOR_COLLECTIONS, 0);
    if (!runtime->layout.state.major_cycles)
        return (struct collection_counts){minor, global_or(runtime, SYMBOL_MAJOR_CYCLES, 0),
                                          global_or(runtime, SYMBOL_COMPACTIONS, 0)};
    return (struct collection_counts){minor, STATE_FIELD(runtime, state, major_cycles),
                                      STATE_FIELD(runtime, state, compactions)};
}

struct heap_size heap_size_of_statistics(const struct runtime_layout *layout,
                                         const uint64_t *statistics)
{
    /* struct heap_stats in caml/gc_stats.h. */
    enum { POOL_WORDS, POOL_MAX_WORDS, LARGE_WORDS = 5, LARGE_MAX_WORDS };
    const uint64_t *heap = statistics + layout->first_heap_statistic;
    return (struct heap_size){heap[POOL_WORDS] + heap[LARGE_WORDS],
                              heap[POOL_MAX_WORDS] + heap[LARGE_MAX_WORDS]};
}

struct heap_size runtime_heap_size(const struct runtime *runtime, struct caml_state *state)
{
    if (runtime->layout.state.heap_words)
        return (struct heap_size){STATE_FIELD(runtime, state, heap_words),
                                  STATE_FIELD(runtime, state, heap_peak_words)};

    uint64_t statistics[HEAP_STATISTICS_WORDS];
    void (*compute)(uint64_t *) = runtime->symbols[SYMBOL_COMPUTE_STATS];
    compute(statistics);
    return heap_size_of_statistics(&runtime->layout, statistics);
}

void runtime_parameters(const struct runtime *runtime, struct caml_state *state, uint64_t out[8])
{
    *out++ = STATE_FIELD(runtime, state, minor_heap_words);
    for (int symbol = SYMBOL_SPACE_OVERHEAD; symbol <= SYMBOL_CUSTOM_MINOR_MAX_BYTES; symbol++) {
        /* OCaml 5 keeps some of these variables, and ignores them. */
        bool is_ignored = !runtime->layout.has_heap_policies && symbol >= SYMBOL_MAX_OVERHEAD &&
                          symbol <= SYMBOL_HEAP_INCREMENT;
        *out++ = is_ignored ? UINT64_MAX : global_or(runtime, symbol, UINT64_MAX);
    }
}

bool runtime_is_marking(const struct runtime *runtime)
{
    return runtime->symbols[SYMBOL_GC_PHASE] && runtime->layout.has_gc_phase &&
           *(int *)runtime->symbols[SYMBOL_GC_PHASE] == CAML_PHASE_MARK;
}

bool runtime_is_sweeping(const struct runtime *runtime)
{
    return runtime->symbols[SYMBOL_GC_PHASE] && runtime->layout.has_gc_phase &&
           *(int *)runtime->symbols[SYMBOL_GC_PHASE] == CAML_PHASE_SWEEP;
}

bool runtime_has_one_domain(const struct runtime *runtime)
{
    return global_or(runtime, SYMBOL_DOMAINS_RUNNING, 1) <= 1;
}
