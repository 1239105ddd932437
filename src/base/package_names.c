#include "base/package_names.h"

#include <ctype.h>
#include <string.h>

bool package_name_guess(char out[PACKAGE_NAME_BYTES], const char *function, const char *program)
{
    size_t length = 0;
    for (; isalnum((unsigned char)function[length]) && length + 1 < PACKAGE_NAME_BYTES; length++)
        out[length] = (char)tolower((unsigned char)function[length]);
    out[length] = '\0';
    const char *name = basename(program);
    return isupper((unsigned char)*function) &&
           !(strncasecmp(name, out, length) == 0 && strchr(".-", name[length]));
}
