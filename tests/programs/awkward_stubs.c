/* What a program's own C code may do to a profiler. */
#define CAML_INTERNALS
#include <caml/misc.h>
#include <caml/mlvalues.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static long begun, ended;
static int stops_once;
static caml_timing_hook next_begin, next_end;

static void on_begin(void)
{
    begun++;
    if (next_begin)
        next_begin();
    if (stops_once && stops_once--)
        raise(SIGSTOP);
}

static void on_end(void)
{
    ended++;
    if (next_end)
        next_end();
}

value stub_set_hooks(value chains, value stops)
{
    stops_once = Bool_val(stops);
    next_begin = Bool_val(chains) ? caml_minor_gc_begin_hook : NULL;
    next_end = Bool_val(chains) ? caml_minor_gc_end_hook : NULL;
    caml_minor_gc_begin_hook = on_begin;
    caml_minor_gc_end_hook = on_end;
    return Val_unit;
}

value stub_hook_calls(value unit)
{
    (void)unit;
    return Val_long(begun == ended ? begun : -1);
}

value stub_crash(value unit)
{
    raise(SIGSEGV);
    raise(SIGSEGV); /* OCaml's handler only steps aside the first time */
    return unit;
}

/* Fills gcblame's shared memory with noise, from `skipped` bytes in. */
value stub_scribble(value skipped)
{
    FILE *maps = fopen("/proc/self/maps", "r");
    long found = 0;
    for (char line[512], *rest; fgets(line, sizeof line, maps);) {
        if (!strstr(line, "rw-s") || !strstr(line, "gcblame"))
            continue;
        unsigned long start = strtoul(line, &rest, 16), end = strtoul(rest + 1, NULL, 16);
        for (unsigned long at = start + Long_val(skipped); at < end; at += sizeof(long))
            *(unsigned long *)at = at * 0x9e3779b97f4a7c15UL;
        found++;
    }
    fclose(maps);
    return Val_long(found);
}
