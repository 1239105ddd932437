#define CAML_INTERNALS
#include <caml/misc.h>
#include <caml/mlvalues.h>

static long calls;
static caml_timing_hook saved;

static void count(void)
{
    calls++;
}

/* Replaces the hook, or puts back the one that was there. Returns the calls so far. */
value stub_hook(value is_wanted)
{
    if (Bool_val(is_wanted))
        saved = caml_minor_gc_begin_hook;
    caml_minor_gc_begin_hook = Bool_val(is_wanted) ? count : saved;
    return Val_long(calls);
}
