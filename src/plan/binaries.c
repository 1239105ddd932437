#include "plan/binaries.h"

#include "base/containers.h"
#include "base/page_size.h"
#include "plan/identify.h"
#include "plan/planner.h"
#include "runtime/symbols.h"
#include "symbols/stripped.h"
#include "wire/generated.h"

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

/* Sealed, so that no profiled program can change what another will run. Returns -1 on failure. */
static int share_plan(const struct plan *plan, const void *patched_copy)
{
    int memory = memfd_create(PLAN_FILE_NAME, MFD_CLOEXEC | MFD_ALLOW_SEALING);
    size_t copy_bytes = patched_copy ? plan_code_pages_bytes(plan) : 0;
    errno = EFBIG;
    if (memory >= 0 &&
        (write(memory, plan, plan->size_bytes) != (ssize_t)plan->size_bytes ||
         pwrite(memory, patched_copy, copy_bytes, (off_t)plan->patched_copy_offset) !=
             (ssize_t)copy_bytes ||
         fcntl(memory, F_ADD_SEALS, F_SEAL_WRITE | F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL))) {
        close(memory);
        return -1;
    }
    return memory;
}

/* See agent/patch/patched_copy.h. If this fails, each process goes on patching its own code. */
static void add_patched_copy(struct binary *binary, int descriptor)
{
    struct plan *plan = binary->plan;
    size_t skipped_bytes = plan->code_start % page_bytes(),
           size = plan->code_end - plan->code_start;
    uint8_t *copy = memory_zeroed(plan_code_pages_bytes(plan), 1);
    struct generated_layout layout = generated_layout_of(plan, SYMBOL_WRAPPED_COUNT);
    uintptr_t generated = generated_usual_address(plan, &layout);
    struct site_targets targets = {generated + layout.trampolines, generated + layout.loops,
                                   (uint8_t)binary->layout->state.young_limit};
    plan->patched_copy_offset = roundup(plan->size_bytes, page_bytes());
    int memory = -1;
    if (pread(descriptor, copy + skipped_bytes, size, (off_t)binary->file.code_offset) ==
            (ssize_t)size &&
        sites_switch(plan, copy + skipped_bytes, &targets, true) == 0)
        memory = share_plan(plan, copy);
    if (memory >= 0) {
        close(binary->plan_descriptor);
        binary->plan_descriptor = memory;
    }
    free(copy);
}

void binaries_note_start(struct binaries *binaries, struct binary *binary, int descriptor)
{
    enum { STARTS_BEFORE_COPY = 3, MOST_COPIED_BYTES = 256 << 20 };
    size_t size = plan_code_pages_bytes(binary->plan);
    /* The file's first pages must stay mapped from it, for whoever looks at the process. */
    if (++binary->starts == STARTS_BEFORE_COPY && binary->plan->site_count &&
        page_start(binary->plan->code_start) > binary->plan->loaded_start &&
        binaries->copied_bytes + size <= MOST_COPIED_BYTES) {
        binaries->copied_bytes += size;
        add_patched_copy(binary, descriptor);
    }
}

static bool plan_binary(struct binaries *binaries, struct binary *binary, int descriptor,
                        bool wants_lines, struct error *err)
{
    if (!elf_file_open(&binary->file, descriptor, err))
        return false;
    stripped_recover(&binary->file);
    struct plan header = {.first_frame_id = (uint32_t)binaries->last_frame_id + 1};
    if (!binary->layout) {
        if (!identify_runtime(&binary->file, &header.runtime, err))
            return false;
        binary->layout = &runtime_layouts[header.runtime.layout];
    }
    bool has_lines = wants_lines && !header.runtime.is_bytecode;
    if (has_lines)
        source_tree_open(&binary->sources, descriptor);
    bool has_wide_locations = binary->layout->has_wide_locations;
    header.is_sampled = has_lines && binaries->is_sampled && binary->layout->has_memprof &&
                        !header.runtime.is_stripped;
    if (has_lines && !header.is_sampled && !ARCH_COUNTS_SITES)
        return error_set(err,
                         "OCaml %s cannot be sampled, which lines need on " ARCH_NAME
                         "; use gcblame stat or gcblame heap, or OCaml 5.3 or later",
                         binary->layout->version);
    if (header.is_sampled && !binaries->needs_frames) {
        ocaml_code_open(&binary->code, &binary->file, descriptor, has_wide_locations);
        header.data_start = (uint32_t)(binary->code.data.address & -sizeof(uintptr_t));
        header.frame_id_count = (uint32_t)(binary->code.data.size / sizeof(uintptr_t));
    } else if (has_lines) {
        if (!ocaml_code_load(&binary->code, &binary->file, has_wide_locations, err))
            return false;
        header.frame_id_count = (uint32_t)arrlenu(binary->code.descriptors);
    }
    if (binaries->last_frame_id + header.frame_id_count >= UINT32_MAX)
        return error_set(err, "this recording has met too much OCaml code already");

    binary->plan = planner_plan(&header, &binary->file, &binary->code, binary->layout,
                                &binary->unmatched_sites);
    binaries->last_frame_id += header.frame_id_count;
    binary->plan_descriptor = share_plan(binary->plan, NULL);
    return binary->plan_descriptor >= 0 ||
           error_set(err, "gcblame could not share memory with it: %s", strerror(errno));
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
        if (!plan || frame_id - plan->first_frame_id >= plan->frame_id_count)
            continue;
        if (!plan->frame_count)
            return (struct planned_frame){*binary, NULL, plan_descriptor_of(plan, frame_id)};
        size_t position = frame_id - plan->first_frame_id;
        return (struct planned_frame){*binary, &plan_frames(plan)[position],
                                      (*binary)->code.descriptors[position].item};
    }
    return (struct planned_frame){0};
}

bool binaries_have_changed(const struct binaries *binaries)
{
    arreach (binary, binaries->all)
        if ((*binary)->code.lazy && (*binary)->code.lazy->has_changed)
            return true;
    return false;
}

void binaries_free(struct binaries *binaries)
{
    arreach (each, binaries->all) {
        struct binary *binary = *each;
        if (binary->plan_descriptor >= 0)
            close(binary->plan_descriptor);
        ocaml_code_free(&binary->code);
        source_tree_close(&binary->sources);
        elf_file_close(&binary->file);
        free(binary->plan);

        free(binary->refusal);
        free(binary);
    }
    arrfree(binaries->all);
}
