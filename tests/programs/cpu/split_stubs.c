#include <caml/callback.h>
#include <caml/mlvalues.h>

value split_spin(value rounds);
value split_spin_on_many(value a, value b, value c, value d, value e, value f, value g,
                         value rounds);
value split_call_back(value closure);

static volatile long calls;

__attribute__((noinline)) static long spin(long rounds)
{
    volatile long x = 1;
    while (rounds-- > 0)
        x = (x * 31 + 7) & 0xffffff;
    return x;
}

value split_spin(value rounds)
{
    return Val_long(spin(Long_val(rounds)));
}

value split_spin_on_many(value a, value b, value c, value d, value e, value f, value g,
                         value rounds)
{
    return Val_long(spin(Long_val(rounds))) | a | b | c | d | e | f | g;
}

value split_call_back(value closure)
{
    caml_callback(closure, Val_unit);
    calls++; /* or that would be a jump */
    return Val_unit;
}
