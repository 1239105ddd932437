/* The externals of gcblame.ml. */
#include "alarms.h"
#include "probes.h"
#include "timer.h"

#include <caml/alloc.h>
#include <caml/major_gc.h>
#include <caml/memory.h>
#include <caml/version.h>

#if OCAML_VERSION_MAJOR < 5
#define YOUNG_END (Caml_state->young_alloc_end)
#define UNSLICED_MAJOR_WORDS caml_allocated_words
#else
#define YOUNG_END (Caml_state->young_end)
#define UNSLICED_MAJOR_WORDS (Caml_state->allocated_words)
#endif

/* Modules that are linked earlier may collect before this library's own initialiser runs. */
__attribute__((constructor)) static void start(void)
{
    gcblame_timer_start();
    gcblame_probes_install();
}

static value copy_counts(const uint64_t *counts, mlsize_t length)
{
    value array = caml_alloc_small(length, 0);
    for (mlsize_t i = 0; i < length; i++)
        Field(array, i) = Val_long(counts[i]);
    return array;
}

CAMLprim value gcblame_read_totals(value unit)
{
    CAMLparam1(unit);
    CAMLlocal2(phases, pauses);
    struct timer_totals totals;
    gcblame_timer_read(&totals);
    phases = copy_counts(totals.phase_cpu_ns, PHASE_COUNT);
    pauses = copy_counts(totals.pauses, PAUSE_BUCKETS);
    value record = caml_alloc_small(4, 0);
    Field(record, 0) = Val_long(totals.process_cpu_ns);
    Field(record, 1) = phases;
    Field(record, 2) = pauses;
    Field(record, 3) = Val_long(totals.longest_pause_ns);
    CAMLreturn(record);
}

CAMLprim value gcblame_bucket_ns(value bucket)
{
    return Val_long(gcblame_timer_bucket_ns(Int_val(bucket)));
}

/* Gc.counters would count the tuple that it returns. */
CAMLprim value gcblame_read_words(value words)
{
    intnat promoted = (intnat)Caml_state->stat_promoted_words;
    intnat major = (intnat)Caml_state->stat_major_words + (intnat)UNSLICED_MAJOR_WORDS;
    intnat minor = (intnat)Caml_state->stat_minor_words + (YOUNG_END - Caml_state->young_ptr);
    Field(words, 0) = Val_long(minor);
    Field(words, 1) = Val_long(promoted);
    Field(words, 2) = Val_long(major - promoted);
    return Val_unit;
}

CAMLprim value gcblame_add_alarm(value alarm)
{
    gcblame_alarms_add(alarm);
    return Val_unit;
}
