#include <caml/memory.h>

static value kept;

value holdings_keep(value block);

value holdings_keep(value block)
{
    kept = block;
    caml_register_generational_global_root(&kept);
    return Val_unit;
}
