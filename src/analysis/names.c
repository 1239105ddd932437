#include "analysis/names.h"

#include "base/containers.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static bool starts_with_path(const char *function, const char *scope)
{
    size_t length = strlen(scope);
    return starts_with(function, scope) && (!function[length] || function[length] == '.');
}

bool name_is_within(const char *function, const char *scope)
{
    return starts_with_path(function, scope) ||
           starts_with_path(name_without_stdlib(function), scope);
}

size_t name_module_length(const char *function)
{
    size_t length = 0;
    for (const char *part = function; isupper((unsigned char)*part);) {
        part += strcspn(part, ".");
        length = (size_t)(part - function);
        part += *part == '.';
    }
    return length;
}

const char *name_without_stdlib(const char *function)
{
    return starts_with(function, "Stdlib.") ? function + strlen("Stdlib.") : function;
}

const char *name_of_file(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

bool frame_matches(const struct profile *profile, const struct frame *frame,
                   const char *const *patterns)
{
    const char *function = profile->strings[frame->function];
    const char *file = profile->strings[frame->file];
    arreach (pattern, patterns)
        if (name_is_within(function, *pattern) || fnmatch(*pattern, function, 0) == 0 ||
            (*file &&
             (fnmatch(*pattern, file, 0) == 0 || fnmatch(*pattern, name_of_file(file), 0) == 0)))
            return true;
    return false;
}

bool frame_is_library(const struct profile *profile, const struct frame *frame,
                      const char *const *patterns)
{
    const char *function = profile->strings[frame->function];
    return frame->kind != FRAME_OCAML || starts_with_path(function, "Stdlib") ||
           starts_with_path(function, "Std_exit") || starts_with(function, "Camlinternal") ||
           frame_matches(profile, frame, patterns);
}
