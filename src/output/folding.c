#include "output/folding.h"

#include "analysis/folded.h"
#include "base/containers.h"
#include "output/notes.h"

#include <stdio.h>
#include <string.h>

enum { MAX_NAMED = 5 };

/* Lwt stands for Lwt_io too. */
static bool is_part_of_another(char *const *modules, const char *module)
{
    size_t length = strcspn(module, "_");
    arreach (other, modules)
        if (module[length] && strlen(*other) == length && strncmp(*other, module, length) == 0)
            return true;
    return false;
}

char *folding_note(const struct analysis *analysis)
{
    char **modules = folded_dependencies(analysis);
    if (!modules)
        return NULL;
    char *text;
    size_t size, count = 0;
    FILE *out = open_memstream(&text, &size);
    const char *first = NULL;
    fputs("Dependencies are charged to the lines that call them: ", out);
    arreach (module, modules)
        if (!is_part_of_another(modules, *module) && count++ < MAX_NAMED) {
            fprintf(out, "%s%s", first ? ", " : "", *module);
            first = first ? first : *module;
        }
    if (count > MAX_NAMED)
        fprintf(out, " and %zu more", count - MAX_NAMED);
    fprintf(out, ". To undo that: --own %s%s", first, arrlen(modules) > 1 ? ", or --own '*'" : "");
    fclose(out);
    notes_free(modules);
    return text;
}
