#include <caml/mlvalues.h>
#include <unistd.h>

value stub_exit_at_once(value status)
{
    _exit(Int_val(status));
}

value stub_close_all(value unit)
{
    for (int descriptor = 0; descriptor < 1024; descriptor++)
        close(descriptor);
    return unit;
}
