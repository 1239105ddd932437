#include "ptrace/address_space.h"

#include "base/containers.h"
#include "base/macros.h"
#include "base/page_size.h"
#include "symbols/stripped.h"
#include "wire/message.h"
#include "wire/plan.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

bool address_space_open(struct address_space *out, pid_t pid)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/mem", pid);
    *out = (struct address_space){.pid = pid, .memory = open(path, O_RDWR | O_CLOEXEC)};
    return out->memory >= 0;
}

void loaded_file_close(struct loaded_file *mapped)
{
    elf_file_close(&mapped->file);
    if (mapped->descriptor >= 0)
        close(mapped->descriptor);
    free(mapped->path);
}

static void forget_files(struct address_space *space)
{
    arreach (mapped, space->files)
        loaded_file_close(mapped);
    arrfree(space->files);
}

void address_space_close(struct address_space *space)
{
    forget_files(space);
    if (space->memory >= 0)
        close(space->memory);
}

bool address_space_read(const struct address_space *space, uint64_t address, void *out,
                        size_t size_bytes)
{
    return pread(space->memory, out, size_bytes, (off_t)address) == (ssize_t)size_bytes;
}

bool address_space_write(const struct address_space *space, uint64_t address, const void *bytes,
                         size_t size_bytes)
{
    return pwrite(space->memory, bytes, size_bytes, (off_t)address) == (ssize_t)size_bytes;
}

bool address_space_exists(const struct address_space *space)
{
    /* An unmapped address is an error, and memory that is gone an end of file. */
    return pread(space->memory, &(char){0}, 1, 0) != 0;
}

static bool is_agent(const struct loaded_file *mapped)
{
    return strcmp(basename(mapped->path), AGENT_FILE) == 0;
}

/* Takes over `path`. The headers and the build id come first, and nothing relocates them. */
static void try_file(const struct address_space *space, struct loaded_file *mapped, char *path)
{
    int descriptor = mapped->descriptor < 0 ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
    free(path);
    if (descriptor < 0)
        return;
    char loaded[1024], stored[sizeof loaded];
    if (address_space_read(space, mapped->start, loaded, sizeof loaded) &&
        pread(descriptor, stored, sizeof stored, 0) == sizeof stored &&
        memcmp(loaded, stored, sizeof loaded) == 0 &&
        elf_file_open(&mapped->file, descriptor, &(struct error){0})) {
        stripped_recover(&mapped->file);
        mapped->descriptor = descriptor;
        mapped->bias = mapped->start - page_start(mapped->file.loaded_start);
    } else {
        close(descriptor);
    }
}

/* `first_end` is where its first mapping ends. Only root may follow the link of that name. */
static void open_file(const struct address_space *space, struct loaded_file *mapped,
                      uint64_t first_end, const char *agent)
{
    if (is_agent(mapped)) {
        try_file(space, mapped, memory_format("%s", agent));
        return;
    }
    if (!mapped->is_replaced)
        try_file(space, mapped, memory_format("/proc/%d/root%s", space->pid, mapped->path));
    try_file(space, mapped, memory_format("/proc/%d/exe", space->pid));
    try_file(space, mapped, memory_format("%s", mapped->path)); /* as after a mere chroot */
    try_file(space, mapped,
             memory_format("/proc/%d/map_files/%lx-%lx", space->pid, mapped->start, first_end));
}

static bool strip_suffix(char *text, const char *suffix)
{
    size_t length = strlen(text), suffix_length = strlen(suffix);
    bool has_it = length >= suffix_length && strcmp(text + length - suffix_length, suffix) == 0;
    if (has_it)
        text[length - suffix_length] = '\0';
    return has_it;
}

void address_space_survey(struct address_space *space, const char *agent)
{
    forget_files(space);
    char *line = memory_format("/proc/%d/maps", space->pid);
    FILE *maps = fopen(line, "re");
    uint64_t first_start = 0, first_end = 0; /* of the last mapping of the start of a file */
    char path[PATH_MAX + sizeof " (deleted)"] = "", first_path[sizeof path] = "";
    bool is_replaced = false;
    for (size_t room = strlen(line); maps && getline(&line, &room, maps) > 0;) {
        char *rest;
        uint64_t start = strtoull(line, &rest, 16), end = strtoull(rest + 1, &rest, 16);
        bool is_code = rest[3] == 'x';
        uint64_t offset = strtoull(rest + 6, &rest, 16);
        const char *name = strpbrk(rest, "/[");
        if (!name)
            continue;
        /* A patched copy of a file's code stands for the file whose first mapping it follows. */
        if (!is_code || !strstr(name, "/memfd:" PLAN_FILE_NAME)) {
            snprintf(path, sizeof path, "%s", name);
            strip_suffix(path, "\n");
            is_replaced = strip_suffix(path, " (deleted)");
        }
        struct loaded_file *last = arrlen(space->files) ? &arrlast(space->files) : NULL;
        if (last && strcmp(last->path, path) == 0) {
            last->end = end;
            continue;
        }
        /* Some linkers put the code in a second mapping of the first page. */
        if (offset == 0 &&
            !(is_code && start == first_end && first_start && strcmp(path, first_path) == 0)) {
            memcpy(first_path, path, strlen(path) + 1);
            first_start = start;
            first_end = end;
        }
        if (!is_code)
            continue;
        struct loaded_file mapped = {memory_format("%s", path), is_replaced, first_start, end,
                                     .descriptor = -1};
        if (*path == '/')
            open_file(space, &mapped, first_end, agent);
        arrput(space->files, mapped);
        first_start = 0;
    }
    free(line);
    if (maps)
        fclose(maps);
}

struct loaded_file *address_space_file_at(const struct address_space *space, uint64_t address)
{
    arreach (mapped, space->files)
        if (mapped->start && address >= mapped->start && address < mapped->end)
            return mapped;
    return NULL;
}

uint64_t loaded_file_find(struct loaded_file *mapped, const char *symbol)
{
    bool is_open = mapped && mapped->descriptor >= 0;
    uint64_t address = is_open ? elf_file_find(&mapped->file, symbol).address : 0;
    return address ? mapped->bias + address : 0;
}

struct loaded_file *address_space_file_with(const struct address_space *space, const char *symbol)
{
    arreach (mapped, space->files)
        if (loaded_file_find(mapped, symbol))
            return mapped;
    return NULL;
}

struct loaded_file *address_space_agent(const struct address_space *space)
{
    arreach (mapped, space->files)
        if (is_agent(mapped))
            return mapped;
    return NULL;
}

/* The kernel maps all of its library as code, and the section headers come last. */
static uint64_t find_slack_in_vdso(const struct address_space *space, size_t size_bytes)
{
    arreach (mapped, space->files) {
        Elf64_Ehdr header;
        if (strcmp(mapped->path, "[vdso]") != 0 ||
            !address_space_read(space, mapped->start, &header, sizeof header))
            continue;
        uint64_t end = mapped->start + header.e_shoff + header.e_shnum * sizeof(Elf64_Shdr);
        if (header.e_shoff && roundup(end, 16) + size_bytes <= mapped->end)
            return roundup(end, 16);
    }
    return 0;
}

uint64_t address_space_find_slack(const struct address_space *space, size_t size_bytes)
{
    arreach (mapped, space->files) {
        const struct span *code = &mapped->file.code;
        uint64_t end = mapped->bias + code->address + code->size, start = roundup(end, 16);
        /* The executable, libc, the loader and libm are never unloaded. */
        bool stays = mapped->file.is_dynamic || mapped->file.is_static ||
                     loaded_file_find(mapped, "_r_debug") || loaded_file_find(mapped, "fmod");
        if (code->size && stays && start + size_bytes <= roundup(end, page_bytes()))
            return start;
    }
    return find_slack_in_vdso(space, size_bytes);
}
