/* C that allocates a known number of words. */
#include <caml/alloc.h>
#include <caml/callback.h>
#include <caml/custom.h>
#include <caml/fail.h>
#include <caml/memory.h>

/* 8 words. Its last argument arrives on the stack. */
value stub_seven(value a, value b, value c, value d, value e, value f, value g)
{
    value fields[] = {a, b, c, d, e, f, g};
    value tuple = caml_alloc_small(7, 0);
    for (int i = 0; i < 7; i++)
        Field(tuple, i) = fields[i];
    return tuple;
}

/* 3 words, and a result that comes back in a float register. */
double stub_halve(double x)
{
    caml_alloc_tuple(2);
    return x / 2;
}

/* 5 words, then a constant exception. */
value stub_raise(value unit)
{
    (void)unit;
    caml_alloc_tuple(4);
    caml_raise_not_found();
}

/* 3 words before the callback and 6 after it. */
value stub_around(value function)
{
    CAMLparam1(function);
    caml_alloc_tuple(2);
    caml_callback(function, Val_unit);
    CAMLreturn(caml_alloc_tuple(5));
}

/* 2 words a cell, more in all than a minor heap holds. */
value stub_many(value count)
{
    for (long i = 0; i < Long_val(count); i++)
        caml_alloc_tuple(1);
    return Val_unit;
}

/* 3 words, and it claims 1000 bytes outside the heap. */
value stub_custom(value unit)
{
    (void)unit;
    static struct custom_operations operations = {.identifier = "gcblame.test"};
    return caml_alloc_custom_mem(&operations, sizeof(value), 1000);
}
