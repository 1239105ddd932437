#include "ptrace/bare_injection.h"

#include "base/containers.h"
#include "base/macros.h"
#include "base/page_size.h"
#include "base/procfs.h"
#include "runtime/symbols.h"
#include "symbols/functions.h"
#include "unwind/cfi.h"
#include "wire/bare.h"

#include <dlfcn.h>
#include <dwarf.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/syscall.h>

/* These hold the headers and the build id. They are written last, so they vouch for the rest. */
enum { HEAD_BYTES = 1024 };

bool bare_open(const char *path, struct loaded_file *out, struct error *err)
{
    *out = (struct loaded_file){.descriptor = open(path, O_RDONLY | O_CLOEXEC),
                                .bias = BARE_AGENT_ADDRESS};
    const Elf64_Phdr *locals = elf_file_open(&out->file, out->descriptor, err)
                                   ? elf_file_segment(&out->file, PT_TLS)
                                   : NULL;
    return (locals && !locals->p_filesz && locals->p_memsz <= BARE_LOCALS_BYTES) ||
           error_set(err, "%s cannot be read, or is damaged; install gcblame again", path);
}

bool bare_is_in(const struct address_space *space)
{
    char magic[SELFMAG];
    return address_space_read(space, BARE_AGENT_ADDRESS, magic, sizeof magic) &&
           memcmp(magic, ELFMAG, sizeof magic) == 0;
}

/* Stripping changes the first header, and nothing that matters. */
bool bare_matches(const struct address_space *space, const struct loaded_file *agent)
{
    char head[HEAD_BYTES - sizeof(Elf64_Ehdr)];
    const void *own = elf_file_bytes_at(&agent->file, sizeof(Elf64_Ehdr), sizeof head);
    return own &&
           address_space_read(space, BARE_AGENT_ADDRESS + sizeof(Elf64_Ehdr), head, sizeof head) &&
           memcmp(head, own, sizeof head) == 0;
}

static bool make_room(struct tracee *tracee, struct traced_thread *thread,
                      const struct elf_file *file, struct error *err)
{
    const uint64_t mapping[6] = {BARE_AGENT_ADDRESS, file->loaded_end, PROT_READ | PROT_WRITE,
                                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, UINT64_MAX};
    const uint64_t code[6] = {BARE_AGENT_ADDRESS + page_start(file->code.address),
                              file->code.size + file->code.address % page_bytes(),
                              PROT_READ | PROT_EXEC};
    uint64_t result;
    if (!tracee_system_call(tracee, thread, SYS_mmap, mapping, &result))
        return false;
    if (result != BARE_AGENT_ADDRESS)
        return error_set(err, "it has no memory to spare where gcblame's agent goes: %s",
                         strerror((int)-result));
    if (!tracee_system_call(tracee, thread, SYS_mprotect, code, &result))
        return false;
    if (result && tracee_system_call(tracee, thread, SYS_munmap, mapping, &(uint64_t){0}))
        error_set(
            err,
            "a security policy, such as systemd's MemoryDenyWriteExecute, forbids it new code");
    return !result;
}

bool bare_load(struct tracee *tracee, struct traced_thread *thread, const struct loaded_file *agent,
               struct error *err)
{
    if (!make_room(tracee, thread, &agent->file, err))
        return false;
    struct span image = elf_file_load(&agent->file, BARE_AGENT_ADDRESS);
    bool ok = address_space_write(&tracee->space, BARE_AGENT_ADDRESS + HEAD_BYTES,
                                  image.bytes + HEAD_BYTES, image.size - HEAD_BYTES) &&
              address_space_write(&tracee->space, BARE_AGENT_ADDRESS, image.bytes, HEAD_BYTES);
    free((void *)image.bytes);
    tracee->failure = ok ? 0 : ESRCH;
    return ok;
}

static uint64_t find(const struct address_space *space, const char *symbol)
{
    return loaded_file_find(address_space_file_with(space, symbol), symbol);
}

static bool is_executable(const struct loaded_file *mapped)
{
    /* glibc can be run too. */
    return (mapped->file.is_dynamic && !strstr(basename(mapped->path), ".so")) ||
           mapped->file.is_static;
}

/* Every process has the same library from the kernel, so gcblame's own copy tells the offsets. */
static void add_kernel_library(struct surroundings *out, struct code_map_entry *entry)
{
    const Elf64_Ehdr *own = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
    void *library = dlopen("linux-vdso.so.1", RTLD_LAZY | RTLD_NOLOAD);
    const char *clock = library ? dlsym(library, ARCH_KERNEL_CLOCK) : NULL;
    if (!clock)
        return;
    entry->bias = entry->start;
    out->clock_gettime = entry->start + (uint64_t)(clock - (const char *)own);
    const Elf64_Phdr *segments = (const Elf64_Phdr *)((const char *)own + own->e_phoff);
    for (size_t i = 0; i < own->e_phnum; i++)
        if (segments[i].p_type == PT_GNU_EH_FRAME)
            entry->unwind_index = entry->start + segments[i].p_vaddr;
}

static void add_code(struct surroundings *out, const struct loaded_file *mapped)
{
    bool is_kernels = strcmp(mapped->path, "[vdso]") == 0;
    if (out->code.count == COUNT_OF(out->code.entries) || (mapped->descriptor < 0 && !is_kernels))
        return;
    struct code_map_entry *entry = &out->code.entries[out->code.count++];
    *entry =
        (struct code_map_entry){.start = mapped->start, .end = mapped->end, .bias = mapped->bias};
    snprintf(entry->path, sizeof entry->path, "%s",
             is_kernels              ? "linux-vdso.so.1"
             : is_executable(mapped) ? ""
                                     : mapped->path);
    const Elf64_Phdr *index = is_kernels ? NULL : elf_file_segment(&mapped->file, PT_GNU_EH_FRAME);
    if (index)
        entry->unwind_index = mapped->bias + index->p_vaddr;
    if (is_kernels)
        add_kernel_library(out, entry);
}

static void map_code(struct surroundings *out, const struct address_space *space,
                     struct loaded_file *holder, const struct loaded_file *agent)
{
    add_code(out, holder);
    add_code(out, &(struct loaded_file){BARE_AGENT_FILE, .start = agent->bias,
                                        .end = agent->bias + agent->file.loaded_end,
                                        .bias = agent->bias, .file = agent->file});
    for (ptrdiff_t at = arrlen(space->files) - 1; at >= 0;
         at--) /* the kernel's library comes last */
        if (&space->files[at] != holder)
            add_code(out, &space->files[at]);
}

static void make_index(struct surroundings *out, const struct loaded_file *holder, uint64_t address)
{
    struct made_index *index = &out->index;
    index->base = holder->bias;
    index->version = CFI_FAR_INDEX;
    index->encodings[1] = DW_EH_PE_udata4;
    index->encodings[2] = DW_EH_PE_datarel | DW_EH_PE_sdata4;
    struct unwound_function *functions = functions_list(&holder->file);
    for (; index->count < MIN(arrlenu(functions), COUNT_OF(index->pairs)); index->count++) {
        index->pairs[index->count][0] = functions[index->count].address;
        index->pairs[index->count][1] = functions[index->count].entry;
    }
    arrfree(functions);
    out->code.entries->unwind_index = address + offsetof(struct surroundings, index.version);
}

static bool find_thread_id(struct surroundings *out, const struct tracee *tracee,
                           const struct traced_thread *thread)
{
    /* The last of these is its id in its own namespace. */
    struct procfs_text status = procfs_status(thread->id);
    long id = 0;
    for (char *rest = (char *)procfs_field(&status, "NSpid"); *rest && *rest != '\n';)
        id = strtol(rest, &rest, 10);
    for (const int64_t *offset = thread_id_offsets; *offset; offset++) {
        uint32_t found;
        out->thread_id_offset = *offset;
        if (address_space_read(&tracee->space,
                               stopped_thread_pointer(&thread->registers) + (uint64_t)*offset,
                               &found, sizeof found) &&
            found == (id ? id : thread->id))
            return true;
    }
    return false;
}

static bool find_thread_state(struct surroundings *out, struct loaded_file *holder)
{
    const Elf64_Phdr *segment = elf_file_segment(&holder->file, PT_TLS);
    uint64_t offset;
    if (!segment || !elf_file_find_thread_local(&holder->file, RUNTIME_THREAD_STATE, &offset))
        return true;
    out->locals_offset = thread_locals_offset(segment);
    out->locals_bytes = segment->p_memsz;
    out->symbols[2] =
        (struct told_symbol){RUNTIME_THREAD_STATE, (uint64_t)out->locals_offset + offset, true};
    return is_executable(holder);
}

static bool find_surroundings(struct surroundings *out, const struct tracee *tracee,
                              const struct traced_thread *thread, const struct loaded_file *agent,
                              struct error *err)
{
    const struct address_space *space = &tracee->space;
    struct loaded_file *holder = address_space_file_with(space, RUNTIME_ANY_MARKER);
    out->symbols[0] =
        (struct told_symbol){RUNTIME_ANY_MARKER, find(space, RUNTIME_ANY_MARKER), false};
    out->symbols[1] =
        (struct told_symbol){RUNTIME_PROGRAM_MARKER, find(space, RUNTIME_PROGRAM_MARKER), false};
    out->pthread_key_create = find(space, "pthread_key_create");
    out->pthread_setspecific = find(space, "pthread_setspecific");
    map_code(out, space, holder, agent);
    if (!holder->file.is_static) {
        uint64_t of_glibc = find(space, "__register_atfork");
        out->register_atfork = of_glibc ? of_glibc : find(space, "pthread_atfork");
        out->cxa_atexit = find(space, "__cxa_atexit");
        if (!out->register_atfork || !out->cxa_atexit)
            return error_set(
                err,
                "its C library is not to be found: it is just becoming another program, or the "
                "library has been replaced since it started. Try again, as root");
    }
    if (!find_thread_id(out, tracee, thread))
        return error_set(err, "its C library is neither glibc nor musl");
    return find_thread_state(out, holder) ||
           error_set(err, "its OCaml 5 runtime is in a shared library, which gcblame can only join "
                          "in its own root and with glibc 2.34 or later; start it under gcblame");
}

bool bare_introduce(const struct tracee *tracee, const struct traced_thread *thread,
                    struct loaded_file *agent, bool will_unwind, struct error *err)
{
    struct surroundings *found = memory_zeroed(1, sizeof *found);
    uint64_t address = loaded_file_find(agent, BARE_SURROUNDINGS_SYMBOL);
    bool ok = find_surroundings(found, tracee, thread, agent, err);
    if (ok && will_unwind && !found->code.entries->unwind_index)
        make_index(found, address_space_file_with(&tracee->space, RUNTIME_ANY_MARKER), address);
    size_t size = offsetof(struct surroundings, index.pairs) +
                  found->index.count * sizeof *found->index.pairs;
    ok = ok && (address_space_write(&tracee->space, address, found, size) ||
                error_set(err, "it ended, or became another program"));
    free(found);
    return ok;
}
