#include <caml/callback.h>
#include <caml/memory.h>
#include <caml/mlvalues.h>
#include <stdlib.h>
#include <unistd.h>

value everything_call_back(value one, value two, value three)
{
    /* They are static closures, so they need no roots. */
    caml_callback(one, Val_unit);
    caml_callback2(two, Val_unit, Val_unit);
    return caml_callback3(three, Val_unit, Val_unit, Val_unit);
}

value everything_seven(value a, value b, value c, value d, value e, value f, value g)
{
    return a & b & c & d & e & f & g;
}

value everything_use_roots(value unit)
{
    static value plain = Val_unit, generational = Val_unit;
    caml_adjust_gc_speed(1, 1000);
    caml_register_global_root(&plain);
    caml_register_generational_global_root(&generational);
    return unit;
}

/* Keeps its domain from joining a collection. */
value everything_be_late(value unit)
{
    usleep(400 * 1000);
    return unit;
}

/* As a C program that embeds OCaml ends. */
value everything_shut_down(value unit)
{
    caml_shutdown();
    exit(Int_val(unit));
}
