#include "agent/host/host.h"

#include <string.h>

void host_format(char *out, size_t size_bytes, const char *format, va_list arguments)
{
    const char *end = out + size_bytes - 1;
    for (; *format && out < end; format++) {
        if (*format != '%' || *++format == '%') {
            *out++ = *format;
            continue;
        }
        bool is_wide = *format == 'z' || *format == 'l';
        format += is_wide;
        char digits[24] = "", *text = digits + sizeof digits - 1;
        if (*format == 's') {
            text = va_arg(arguments, char *);
        } else {
            uint64_t number = is_wide ? va_arg(arguments, uint64_t) : va_arg(arguments, unsigned);
            do
                *--text = (char)('0' + number % 10);
            while (number /= 10);
        }
        while (*text && out < end)
            *out++ = *text++;
    }
    *out = '\0';
}
