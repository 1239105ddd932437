#include <caml/mlvalues.h>

#include <stdlib.h>
#include <string.h>

void *volatile leaks_last;

value leaks_malloc(value size, value is_freed);

value leaks_malloc(value size, value is_freed)
{
    leaks_last = memset(malloc(Long_val(size)), 1, Long_val(size));
    if (Bool_val(is_freed))
        free(leaks_last);
    return Val_unit;
}
