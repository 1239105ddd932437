#include "output/source_files.h"

#include "base/containers.h"
#include "base/macros.h"
#include "base/text.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { TAB_COLUMNS = 8 };

bool source_roots_add(struct source_roots *roots, const char *path, struct error *err)
{
    char *as_folder = memory_format("%s%s", path, *path ? "/" : "");
    char *real = realpath(as_folder, NULL);
    int cause = errno;
    free(as_folder);
    if (!real)
        return error_set(err, "--source-root %s: %s; name the folder that the program was built in",
                         path, strerror(cause));
    arrput(roots->paths, real);
    return true;
}

void source_roots_free(struct source_roots *roots)
{
    arreach (path, roots->paths)
        free(*path);
    arrfree(roots->paths);
}

/* The real path of `folder`/`name`, if it is a file that `root` allows. */
static char *resolve_within(const char *root, const char *folder, const char *name)
{
    char *path = memory_format("%s/%s", folder, name);
    char *real = realpath(path, NULL);
    free(path);
    size_t length = strcmp(root, "/") == 0 ? 0 : strlen(root);
    struct stat status;
    if (real && strncmp(real, root, length) == 0 && real[length] == '/' &&
        !strstr(real + length, "/.") && stat(real, &status) == 0 && S_ISREG(status.st_mode))
        return real;
    free(real);
    return NULL;
}

static char *find_relative(const struct source_roots *roots, const char *name)
{
    char *found = NULL;
    for (size_t i = 0; !found && i < arrlenu(roots->paths); i++)
        found = resolve_within(roots->paths[i], roots->paths[i], name);
    for (size_t i = 0; !found && i < arrlenu(roots->paths); i++) {
        char *generated = memory_format("%s/_build/default", roots->paths[i]);
        found = resolve_within(roots->paths[i], generated, name);
        free(generated);
    }
    return found;
}

static const char *after_folder(const char *path)
{
    const char *slash = path ? strchr(path, '/') : NULL;
    return slash ? slash + 1 : NULL;
}

/* The path within a dune workspace, or NULL if `name` is none of dune's. */
static const char *within_workspace(const char *name)
{
    if (strncmp(name, "/workspace_root/", strlen("/workspace_root/")) == 0)
        return after_folder(name + 1);
    const char *context = NULL;
    for (const char *part = name; part; part = after_folder(part))
        if (strncmp(part, "_build/", strlen("_build/")) == 0)
            context = after_folder(part);
    if (context && strncmp(context, ".sandbox/", strlen(".sandbox/")) == 0)
        context = after_folder(after_folder(context));
    return after_folder(context);
}

static char *find_named(const struct source_roots *roots, const char *name)
{
    const char *in_workspace = within_workspace(name);
    char *found = in_workspace ? find_relative(roots, in_workspace) : NULL;
    if (*name != '/')
        return found ? found : find_relative(roots, name);
    for (size_t i = 0; !found && i < arrlenu(roots->paths); i++)
        found = resolve_within(roots->paths[i], "", name);
    /* A file that is there, but outside the roots, is not one inside that ends the same. */
    if (in_workspace || access(name, F_OK) == 0)
        return found;
    for (const char *end = after_folder(name); !found && end; end = after_folder(end))
        found = find_relative(roots, end);
    return found;
}

/* Undoes text_printable. */
static char *unescaped(const char *name)
{
    char *bytes = memory_format("%s", name);
    char *end = bytes;
    while (*name) {
        if (name[0] == '\\' && name[1] == 'x' && isxdigit((unsigned char)name[2]) &&
            isxdigit((unsigned char)name[3])) {
            *end++ = (char)strtol((char[]){name[2], name[3], 0}, NULL, 16);
            name += strlen("\\xNN");
        } else {
            *end++ = *name++;
        }
    }
    *end = 0;
    return bytes;
}

char *source_roots_find(const struct source_roots *roots, const char *name)
{
    if (strlen(name) >= PATH_MAX)
        return NULL;
    char *found = find_named(roots, name);
    if (!found && strstr(name, "\\x")) {
        char *bytes = unescaped(name);
        found = find_named(roots, bytes);
        free(bytes);
    }
    return found;
}

/* 0 if `text` does not begin with a character of several bytes in UTF-8. */
static size_t multibyte_length(const unsigned char *text, size_t left)
{
    size_t length = *text < 0xc2 ? 0 : *text < 0xe0 ? 2 : *text < 0xf0 ? 3 : *text < 0xf5 ? 4 : 0;
    for (size_t i = 1; i < length; i++)
        if (i >= left || (text[i] & 0xc0) != 0x80)
            return 0;
    return length;
}

static char *printable_line(const unsigned char *bytes, size_t size)
{
    char *line = memory_zeroed(size + 1, TAB_COLUMNS);
    char *end = line;
    for (size_t at = 0, column = 0; at < size; at++, column++) {
        size_t length = multibyte_length(bytes + at, size - at);
        if (length) {
            end = mempcpy(end, bytes + at, length);
            at += length - 1;
        } else if (bytes[at] >= 0x80) {
            end += sprintf(end, "%c%c", 0xc0 | bytes[at] >> 6, 0x80 | (bytes[at] & 0x3f));
        } else if (bytes[at] == '\t') {
            size_t spaces = TAB_COLUMNS - column % TAB_COLUMNS;
            end += sprintf(end, "%*s", (int)spaces, "");
            column += spaces - 1;
        } else if (bytes[at]) {
            *end++ = (char)bytes[at];
        } else {
            end = stpcpy(end, "\\x00");
        }
    }
    char *printable = text_printable(line);
    free(line);
    return printable;
}

static void split_lines(struct source_file *out, const unsigned char *bytes, size_t size)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    const unsigned char *end = bytes + size;
    if (size >= strlen(byte_order_mark) && !memcmp(bytes, byte_order_mark, strlen(byte_order_mark)))
        bytes += strlen(byte_order_mark);
    while (bytes < end) {
        const unsigned char *newline = memchr(bytes, '\n', (size_t)(end - bytes));
        size_t length = (size_t)((newline ? newline : end) - bytes);
        while (length > 0 && bytes[length - 1] == '\r')
            length--;
        arrput(out->lines, printable_line(bytes, length));
        bytes = newline ? newline + 1 : end;
    }
}

bool source_file_read(struct source_file *out, const char *path, struct error *err)
{
    *out = (struct source_file){0};
    FILE *file = fopen(path, "rbe");
    if (!file)
        return error_set(err, "cannot read %s: %s", path, strerror(errno));
    unsigned char *bytes = memory_resize(NULL, SOURCE_MAX_BYTES + 1);
    size_t size = fread(bytes, 1, SOURCE_MAX_BYTES + 1, file);
    bool ok = true;
    if (ferror(file))
        ok = error_set(err, "cannot read %s: %s", path, strerror(errno));
    else if (size > SOURCE_MAX_BYTES)
        ok =
            error_set(err, "%s is over %d MiB, too large to annotate; use gcblame report --by line",
                      path, SOURCE_MAX_BYTES >> 20);
    else
        split_lines(out, bytes, size);
    struct stat status;
    if (fstat(fileno(file), &status) == 0)
        out->saved_unix_ns =
            (double)status.st_mtim.tv_sec * NS_PER_S + (double)status.st_mtim.tv_nsec;
    free(bytes);
    fclose(file);
    return ok;
}

void source_file_free(struct source_file *file)
{
    arreach (line, file->lines)
        free(*line);
    arrfree(file->lines);
}

const char *source_file_warning(const struct source_file *file, const struct session *session,
                                bool has_lines_past_the_end)
{
    if (has_lines_past_the_end)
        return "the profile has figures for lines that this file lacks, so it is not the source "
               "that was built. Rebuild, and record again.";
    if (file->saved_unix_ns > (double)session->started_unix_ns)
        return "this file is newer than the profile. If it was edited, figures may be on the "
               "wrong lines.";
    return NULL;
}
