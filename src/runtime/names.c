#include "runtime/names.h"

#include "base/memory.h"

#include <ctype.h>
#include <string.h>

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* A unit inside a wrapped library is named Library__Unit; before 4.13, Stdlib__unit. */
static char *copy_unit(char *to, const char *unit, const char *end)
{
    if (starts_with(unit, "Dune__exe__") && unit + strlen("Dune__exe__") < end)
        unit += strlen("Dune__exe__");
    while (unit < end) {
        if (unit + 2 < end && starts_with(unit, "__") && isalpha((unsigned char)unit[2])) {
            *to++ = '.';
            *to++ = (char)toupper((unsigned char)unit[2]);
            unit += 3;
        } else {
            *to++ = *unit++;
        }
    }
    return to;
}

char *name_of_scope(const char *scope)
{
    char *name = memory_zeroed(strlen(scope) + 1, 1);
    const char *rest = strchrnul(scope, '.');
    stpcpy(copy_unit(name, scope, rest), rest);
    return name;
}

/* The separator before the function's own name: "__" up to 5.0, then "." or "$". */
static const char *find_separator(const char *symbol, size_t *length)
{
    const char *separator = symbol + strcspn(symbol, ".$");
    const char *underscores = NULL;
    for (const char *at = symbol; (at = strstr(at, "__")) && at < separator; at += 2) {
        bool is_old_stdlib = at == symbol + strlen("Stdlib") && starts_with(symbol, "Stdlib") &&
                             strstr(at + 2, "__");
        underscores = at;
        if (!isupper((unsigned char)at[2]) && !is_old_stdlib && !starts_with(at, "__exe__"))
            break;
    }
    bool is_escape = *separator == '$' && underscores && !isupper((unsigned char)underscores[2]);
    *length = *separator && !is_escape ? 1 : 2;
    return *length == 1 ? separator : underscores;
}

/* Undoes the $xx escapes, and drops the compiler's numeric suffix. */
static char *unescape_function(const char *escaped)
{
    const char *end = strchr(escaped, '\0'), *suffix = strrchr(escaped, '_');
    if (suffix && suffix[1] && suffix + 1 + strspn(suffix + 1, "0123456789") == end)
        end = suffix;
    char *function = memory_zeroed((size_t)(end - escaped) + 1, 1);
    for (char *to = function; escaped < end; to++) {
        escaped += escaped + 1 < end && starts_with(escaped, "$$");
        if (escaped + 2 < end && *escaped == '$' && isxdigit((unsigned char)escaped[1]) &&
            isxdigit((unsigned char)escaped[2])) {
            *to = (char)strtol((char[]){escaped[1], escaped[2], '\0'}, NULL, 16);
            escaped += 3;
        } else {
            *to = *escaped++;
        }
    }
    return function;
}

char *name_of_symbol(const char *symbol)
{
    size_t separator_length = 0;
    const char *separator = NULL;
    if (starts_with(symbol, "caml") && isupper((unsigned char)symbol[4]))
        separator = find_separator(symbol + 4, &separator_length);
    if (!separator)
        return memory_format("%s", symbol);

    char *unit = memory_zeroed(strlen(symbol) + 1, 1);
    copy_unit(unit, symbol + 4, separator);
    const char *rest = separator + separator_length;
    char *function = unescape_function(rest), *name;
    unsigned char first = (unsigned char)*function;
    if (strcmp(rest, "entry") == 0)
        name = memory_format("%s", unit);
    else if (strcmp(function, "fun") == 0 || starts_with(function, "anon_fn"))
        name = memory_format("%s.(fun)", unit);
    else
        name = memory_format(isalpha(first) || first == '_' ? "%s.%s" : "%s.(%s)", unit, function);
    free(function);
    free(unit);
    return name;
}

bool name_is_partial_application(const char *symbol)
{
    return starts_with(symbol, "caml_curry");
}

bool name_is_glue(const char *symbol)
{
    return starts_with(symbol, "caml_apply") || starts_with(symbol, "caml_send") ||
           starts_with(symbol, "caml_tuplify") || strcmp(symbol, "caml_program") == 0;
}

bool name_only_switches(const char *symbol)
{
    return starts_with(symbol, "caml_c_call") || strcmp(symbol, "caml_call_gc") == 0;
}

bool name_is_ocaml_code(const char *symbol)
{
    return (starts_with(symbol, "caml") && isupper((unsigned char)symbol[4])) ||
           name_is_partial_application(symbol) || name_is_glue(symbol) ||
           starts_with(symbol, NAME_OF_UNNAMED_FUNCTION);
}
