#include "record/binaries.h"

#include "base/containers.h"
#include "record/identify.h"
#include "record/planner.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static bool is_same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino && a->st_size == b->st_size &&
           a->st_ctim.tv_sec == b->st_ctim.tv_sec && a->st_ctim.tv_nsec == b->st_ctim.tv_nsec;
}

/* Sealed, so that no profiled program can change what another will run. */
static bool share_plan(struct binary *binary, struct error *err)
{
    int memory = binary->plan_descriptor =
        memfd_create("gcblame-plan", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    size_t size = binary->plan->size_bytes;
    errno = EFBIG;
    if (memory < 0 || write(memory, binary->plan, size) != (ssize_t)size ||
        fcntl(memory, F_ADD_SEALS, F_SEAL_WRITE | F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL))
        return error_set(err, "gcblame could not share memory with it: %s", strerror(errno));
    return true;
}

static bool plan_binary(struct binaries *binaries, struct binary *binary, int descriptor,
                        bool wants_lines, struct error *err)
{
    if (!elf_file_open(&binary->file, descriptor, err))
        return false;
    struct plan header = {.first_frame_id = (uint32_t)binaries->last_frame_id + 1};
    if (!binary->layout) {
        if (!identify_runtime(&binary->file, &header.runtime, err))
            return false;
        binary->layout = &runtime_layouts[header.runtime.layout];
    }
    if (wants_lines && !header.runtime.is_bytecode &&
        !ocaml_code_load(&binary->code, &binary->file, binary->layout->has_wide_locations, err))
        return false;
    if (binaries->last_frame_id + arrlenu(binary->code.descriptors) >= UINT32_MAX)
        return error_set(err, "this recording has met too much OCaml code already");

    binary->plan = planner_plan(&header, &binary->file, &binary->code, binary->layout,
                                &binary->unmatched_sites);
    binaries->last_frame_id += binary->plan->frame_count;
    binary->site_stacks = memory_zeroed(
        (size_t)binary->plan->frame_count + binary->plan->block_count, sizeof *binary->site_stacks);
    return share_plan(binary, err);
}

struct binary *binaries_get(struct binaries *binaries, int descriptor,
                            const struct runtime_layout *runtime, bool wants_lines)
{
    struct stat identity = {0};
    fstat(descriptor, &identity);
    arreach (known, binaries->all)
        if (is_same_file(&(*known)->identity, &identity))
            return *known;
    if (arrlen(binaries->all) == MAX_BINARIES)
        return NULL;

    struct binary *binary = memory_zeroed(1, sizeof *binary);
    *binary = (struct binary){.identity = identity, .layout = runtime, .plan_descriptor = -1};
    struct error err;
    if (!plan_binary(binaries, binary, descriptor, wants_lines, &err))
        binary->refusal = memory_format("%s", err.message);
    elf_file_detach(&binary->file);
    arrput(binaries->all, binary);
    return binary;
}

struct planned_frame binaries_find_frame(const struct binaries *binaries, uint32_t frame_id)
{
    arreach (binary, binaries->all) {
        const struct plan *plan = (*binary)->plan;
        if (plan && frame_id - plan->first_frame_id < plan->frame_count)
            return (struct planned_frame){*binary,
                                          &plan_frames(plan)[frame_id - plan->first_frame_id]};
    }
    return (struct planned_frame){0};
}

void binaries_free(struct binaries *binaries)
{
    arreach (each, binaries->all) {
        struct binary *binary = *each;
        if (binary->plan_descriptor >= 0)
            close(binary->plan_descriptor);
        ocaml_code_free(&binary->code);
        elf_file_close(&binary->file);
        free(binary->plan);
        free(binary->site_stacks);
        free(binary->refusal);
        free(binary);
    }
    arrfree(binaries->all);
}
