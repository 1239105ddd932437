#include "output/export/folded.h"

#include "analysis/paths.h"
#include "analysis/stack_table.h"
#include "base/containers.h"

#include <string.h>

/* The format has no quoting, so its separator is spelled as other unsafe bytes are. */
static void write_name(FILE *out, const char *name)
{
    for (const char *separator; (separator = strchr(name, ';')); name = separator + 1)
        fprintf(out, "%.*s\\x3b", (int)(separator - name), name);
    fputs(name, out);
}

static void write_line(FILE *out, const struct paths *paths, uint64_t path, uint64_t figure)
{
    const char **names = NULL;
    for (; path; path = paths_caller(paths, path))
        arrput(names, paths_name(paths, path));
    for (size_t i = arrlenu(names); i-- > 0;) {
        write_name(out, names[i]);
        fputc(i ? ';' : ' ', out);
    }
    fprintf(out, "%lu\n", figure);
    arrfree(names);
}

static uint64_t path_under_root(struct paths *paths, const char *root, uint64_t path)
{
    const char **names = NULL;
    for (; path; path = paths_caller(paths, path))
        arrput(names, paths_name(paths, path));
    path = paths_step(paths, 0, root);
    while (arrlen(names))
        path = paths_step(paths, path, arrpop(names));
    arrfree(names);
    return path;
}

void folded_write(FILE *out, const struct analysis *analysis, enum metric metric)
{
    struct stack_table table;
    stack_table_compute(&table, analysis, &metric, 1);
    struct paths paths;
    paths_init(&paths, false);
    uint32_t *path_of = paths_of_stacks(&paths, analysis->profile);
    struct {
        uint64_t key;
        uint64_t value;
    } *sums = NULL;
    arreach (entry, table.entries) {
        uint64_t path = path_of[entry->stack];
        if (entry->root)
            path = path_under_root(&paths, entry->root, path);
        uint64_t sum = hmget(sums, path) + (uint64_t)*stack_table_figures(&table, entry);
        hmput(sums, path, sum);
    }
    for (ptrdiff_t i = 0; i < hmlen(sums); i++)
        write_line(out, &paths, sums[i].key, sums[i].value);
    hmfree(sums);
    free(path_of);
    paths_free(&paths);
    stack_table_free(&table);
}

void folded_write_holders(FILE *out, const struct holder_frame *frames)
{
    struct paths paths;
    paths_init(&paths, false);
    uint64_t *path_of = NULL;
    arreach (frame, frames) {
        uint64_t path =
            paths_step(&paths, frame->parent ? path_of[frame->parent - 1] : 0, frame->name);
        arrput(path_of, path);
        if (frame->heap_bytes || frame->off_heap_bytes)
            write_line(out, &paths, path, frame->heap_bytes + frame->off_heap_bytes);
    }
    arrfree(path_of);
    paths_free(&paths);
}
