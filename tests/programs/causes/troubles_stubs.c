#include <caml/custom.h>
#include <caml/memory.h>
#include <caml/mlvalues.h>

static struct custom_operations handles = {.identifier = "troubles.handle"};

value troubles_open_handle(value max)
{
    return caml_alloc_custom(&handles, sizeof(void *), 1, Long_val(max));
}

value troubles_speed_up(value max)
{
    caml_adjust_gc_speed(1, Long_val(max));
    return Val_unit;
}

value troubles_add_root(value held, value is_generational)
{
    static value roots[100000], *next = roots;
    *next = held;
    if (Bool_val(is_generational))
        caml_register_generational_global_root(next++);
    else
        caml_register_global_root(next++);
    return Val_unit;
}
