#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>

bool error_set(struct error *err, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(err->message, sizeof err->message, format, arguments);
    va_end(arguments);
    err->is_passing = false;
    return false;
}

bool error_set_passing(struct error *err, const char *message)
{
    error_set(err, "%s", message);
    err->is_passing = true;
    return false;
}
