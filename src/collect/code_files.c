#include "collect/code_files.h"

#include "base/containers.h"
#include "base/macros.h"
#include "runtime/names.h"

#include <fcntl.h>
#include <string.h>

static bool is_described_by(const struct stat *status, const struct cpu_object_record *object)
{
    return S_ISREG(status->st_mode) && status->st_dev == object->device &&
           status->st_ino == object->inode && cpu_modified_ns(status) == object->modified_ns;
}

/* As the process sees it or, if that has ended, as we do. Another file would give wrong names. */
static int open_object(pid_t pid, const struct cpu_object_record *object, const char *path)
{
    char *inside = *path ? memory_format("/proc/%d/%s/%s", pid, *path == '/' ? "root" : "cwd", path)
                         : memory_format("/proc/%d/exe", pid);
    const char *candidates[] = {inside, path};
    int descriptor = -1;
    for (size_t i = 0; descriptor < 0 && i < COUNT_OF(candidates); i++) {
        struct stat status;
        if (stat(candidates[i], &status) == 0 && is_described_by(&status, object))
            descriptor = open(candidates[i], O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    }
    free(inside);
    return descriptor;
}

struct code_file *code_files_get(struct code_files *files, const struct binaries *binaries,
                                 pid_t pid, const struct cpu_object_record *object,
                                 const char *path)
{
    /* A program without /proc cannot name its own file, which was the first to be planned. */
    struct cpu_object_record executable = *object;
    if (!*path && !object->inode && binaries->all) {
        const struct stat *identity = &binaries->all[0]->identity;
        executable.device = identity->st_dev;
        executable.inode = identity->st_ino;
        executable.modified_ns = cpu_modified_ns(identity);
        object = &executable;
    }
    arreach (each, files->all) {
        const struct code_file *known = *each;
        if (known->device == object->device && known->inode == object->inode &&
            known->modified_ns == object->modified_ns &&
            (known->inode || strcmp(known->path, path) == 0))
            return *each;
    }
    if (arrlen(files->all) == MAX_BINARIES)
        return NULL;

    struct code_file *file = memory_zeroed(1, sizeof *file);
    *file = (struct code_file){.device = object->device,
                               .inode = object->inode,
                               .modified_ns = object->modified_ns,
                               .path = memory_format("%s", path)};
    arreach (binary, binaries->all)
        if (!(*binary)->refusal && is_described_by(&(*binary)->identity, object))
            file->binary = *binary;
    debug_file_open(&file->debug, open_object(pid, object, path));
    arrput(files->all, file);
    return file;
}

static const char *last_part(const char *name)
{
    const char *dot = strrchr(name, '.');
    return dot ? dot + 1 : name;
}

static char *outermost_scope(const struct ocaml_code *code, size_t position)
{
    struct source_place places[MAX_INLINED_FRAMES];
    return source_place_function(&places[ocaml_code_places(code, position, 0, places) - 1]);
}

/* A symbol loses the function's scope, which its calls and allocations have. The same name must
 * come out either way, or a function's own time would stand apart from its callees'. Some of them
 * bear the name of a local function that the compiler merged into it. */
static char *name_with_scope(struct binary *binary, uint64_t address, const char *symbol,
                             const char *name)
{
    enum { MOST_EACH_WAY = 32 };
    const struct addressed *all = binary->code.descriptors;
    const struct addressed *before = address_order_find(all, arrlenu(all), address);
    ptrdiff_t next = before ? before - all + 1 : 0;
    for (int way = 1; way >= -1; way -= 2) {
        for (ptrdiff_t at = way > 0 ? next : next - 1;
             at >= 0 && at < arrlen(all) && labs(at - next) < MOST_EACH_WAY &&
             elf_file_function_at(&binary->file, all[at].address - 1) == symbol;
             at += way) {
            char *scope = outermost_scope(&binary->code, (size_t)at);
            if (strcmp(last_part(scope), last_part(name)) == 0)
                return scope;
            free(scope);
        }
    }
    return NULL;
}

static uint64_t make_frame(struct code_file *file, struct profile *profile, uint64_t address)
{
    const char *exported = file->binary ? elf_file_function_at(&file->binary->file, address) : NULL;
    const char *symbol = exported ? exported : debug_file_function_at(&file->debug, address);
    if (!symbol)
        return 0;
    struct frame frame = {.kind = FRAME_NATIVE};
    char *name = name_of_symbol(symbol);
    if (strcmp(name, symbol) != 0) {
        char *scoped = exported ? name_with_scope(file->binary, address, exported, name) : NULL;
        struct source_line line = debug_file_line_at(&file->debug, address);
        frame = (struct frame){.function = profile_intern_string(profile, scoped ? scoped : name),
                               .file = line.file ? profile_intern_string(profile, line.file) : 0,
                               .line = line.line,
                               .kind = FRAME_OCAML};
        free(scoped);
    }
    if (!frame.function)
        frame.function = profile_intern_string(profile, name);
    free(name);
    return profile_intern_frame(profile, frame);
}

uint64_t code_file_frame(struct code_file *file, struct profile *profile, uint64_t address)
{
    enum { MAX_REMEMBERED = 1 << 18 };
    ptrdiff_t known = hmgeti(file->frames, address);
    if (known >= 0)
        return file->frames[known].value;
    if (hmlen(file->frames) == MAX_REMEMBERED)
        hmfree(file->frames);
    uint64_t frame = make_frame(file, profile, address);
    hmput(file->frames, address, frame);
    return frame;
}

void code_files_free(struct code_files *files)
{
    arreach (file, files->all) {
        debug_file_close(&(*file)->debug);
        hmfree((*file)->frames);
        free((*file)->path);
        free(*file);
    }
    arrfree(files->all);
}
