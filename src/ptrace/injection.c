#include "ptrace/injection.h"

#include "ptrace/namespaces.h"
#include "ptrace/sandbox.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>

/* The thread's own stack may be a fiber, or nearly full. The path lies at the far end of this. */
enum { STACK_BYTES = 512 << 10 };

struct loader {
    struct tracee *tracee;
    struct traced_thread *thread;
    uint64_t stack;
};

static struct loaded_file *c_library(const struct address_space *space)
{
    return address_space_file_with(space, "gnu_get_libc_version");
}

bool injection_is_possible(const struct address_space *space, const char *path)
{
    struct loaded_file *library = c_library(space);
    return loaded_file_find(library, "dlopen") && !library->file.is_static &&
           !sandbox_is_stricter(space->pid) && namespaces_share_file(space->pid, path);
}

static bool call(const struct loader *loader, const char *function, uint64_t first, uint64_t second,
                 uint64_t *result)
{
    struct remote_call remote = {.function =
                                     loaded_file_find(c_library(&loader->tracee->space), function),
                                 .arguments = {first, second},
                                 .stack_end = loader->stack + STACK_BYTES};
    return tracee_call(loader->tracee, loader->thread, &remote, result);
}

static bool explain(const struct loader *loader, struct error *err)
{
    uint64_t address;
    char text[512] = "";
    if (!call(loader, "dlerror", 0, 0, &address))
        return false;
    address_space_read(&loader->tracee->space, address, text, sizeof text - 1);
    return error_set(err,
                     "it cannot load gcblame's agent (%s); install gcblame where its user can "
                     "read it",
                     text);
}

static bool load(const struct loader *loader, const char *path, uint64_t *bias, struct error *err)
{
    const struct address_space *space = &loader->tracee->space;
    uint64_t errno_address, handle;
    int saved_errno;
    loader->tracee->failure = ESRCH;
    if (!address_space_write(space, loader->stack, path, strlen(path) + 1) ||
        !call(loader, "__errno_location", 0, 0, &errno_address) ||
        !address_space_read(space, errno_address, &saved_errno, sizeof saved_errno) ||
        !call(loader, "dlopen", loader->stack, RTLD_NOW, &handle))
        return false;
    bool ok = handle ? address_space_read(space, handle + offsetof(struct link_map, l_addr), bias,
                                          sizeof *bias)
                     : explain(loader, err);
    address_space_write(space, errno_address, &saved_errno, sizeof saved_errno);
    if (handle && !ok)
        loader->tracee->failure = ESRCH;
    return ok;
}

bool injection_load(struct tracee *tracee, struct traced_thread *thread, const char *path,
                    struct loaded_file *out, struct error *err)
{
    *out = (struct loaded_file){.descriptor = open(path, O_RDONLY | O_CLOEXEC)};
    struct loader loader = {tracee, thread, 0};
    const uint64_t request[6] = {0, STACK_BYTES, PROT_READ | PROT_WRITE,
                                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, UINT64_MAX};
    tracee->failure = 0;
    bool ok = (elf_file_open(&out->file, out->descriptor, err) ||
               error_set(err, "%s cannot be read; install gcblame again", path)) &&
              tracee_system_call(tracee, thread, SYS_mmap, request, &loader.stack) &&
              ((int64_t)loader.stack > 0 || error_set(err, "it has no memory to spare"));
    if (ok) {
        ok = load(&loader, path, &out->bias, err);
        int failure = tracee->failure;
        if (thread->is_stopped &&
            !tracee_system_call(tracee, thread, SYS_munmap,
                                (uint64_t[6]){loader.stack, STACK_BYTES}, &(uint64_t){0}))
            ok = false;
        else
            tracee->failure = failure;
    }
    if (!ok)
        loaded_file_close(out);
    return ok;
}
