#include "agent/patching.h"

#include "agent/agent.h"
#include "agent/domain.h"
#include "agent/link.h"
#include "agent/patched_copy.h"
#include "base/macros.h"
#include "x86_64/detour.h"
#include "x86_64/trampoline.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>

void *patching_originals[PLAN_MAX_SYMBOLS];

static struct {
    bool is_wanted;
    uint8_t bytes[DETOUR_MAX_PATCH_BYTES];
} detour_patches[SYMBOL_WRAPPED_COUNT];
static bool has_detours;

/* Within a 32-bit jump of all the module. Below it is best: above an executable, its heap grows. */
static uint8_t *map_near(const struct module *module, size_t size)
{
    enum { STEP_BYTES = 64 << 20, STEPS = 24 };
    intptr_t start = (intptr_t)page_start(module->bias + module->plan->loaded_start);
    intptr_t end = (intptr_t)(module->bias + module->plan->loaded_end);
    for (intptr_t step = 0; step < 2 * STEPS; step++) {
        intptr_t hint = step < STEPS ? start - (intptr_t)size - step * STEP_BYTES
                                     : start + (2 * STEPS - step) * STEP_BYTES;
        if (hint <= 0)
            continue;
        uint8_t *area =
            mmap((void *)hint, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (area == MAP_FAILED)
            return NULL;
        if (MAX(end, (intptr_t)(area + size)) - MIN(start, (intptr_t)area) < INT32_MAX)
            return area;
        munmap(area, size);
    }
    errno = ENOMEM;
    return NULL;
}

static bool write_detours(const struct module *module, void *const *wrappers, uint8_t *at)
{
    for (size_t i = 0; i < SYMBOL_WRAPPED_COUNT; i++, at += DETOUR_MAX_BYTES) {
        const struct plan_detour *detour = &module->plan->runtime.detours[i];
        if (detour_patches[i].is_wanted && !detour->address)
            return link_give_up("the machine code of %s has a form that gcblame cannot wrap",
                                runtime_symbol_name(i, 0));
        if (detour_patches[i].is_wanted)
            patching_originals[i] =
                detour_write(at, detour, module->bias, wrappers[i], detour_patches[i].bytes);
    }
    stub_original_return_to_c = patching_originals[SYMBOL_RETURN_TO_C];
    stub_original_c_call_stack_args = patching_originals[SYMBOL_C_CALL_STACK_ARGS];
    return true;
}

static struct generated_layout layout_of(const struct module *module)
{
    return generated_layout_of(module->plan, module == modules_first() ? SYMBOL_WRAPPED_COUNT : 0);
}

bool patching_prepare(struct module *module, void *const *wrappers)
{
    for (size_t i = 0; wrappers && i < SYMBOL_WRAPPED_COUNT; i++) {
        detour_patches[i].is_wanted = wrappers[i] && agent.runtime.symbols[i];
        if (detour_patches[i].is_wanted && !patching_originals[i])
            module->common = NULL;
    }
    /* Those of an earlier recording are never rewritten: a thread may yet return into them. */
    if (module->common)
        return true;

    const struct plan *plan = module->plan;
    struct generated_layout layout = layout_of(module);
    size_t size = layout.size_bytes;
    uint8_t *area = map_near(module, size);
    if (!area)
        return false;
    madvise(area, size, MADV_POPULATE_WRITE); /* one call instead of a fault a page */

    module->detours = area + layout.detours;
    module->trampolines = area + layout.trampolines;
    module->loops = (struct loop_copy *)(area + layout.loops);
    module->loops_end = module->loops + plan->loop_count;
    struct trampoline_context context = {area, module->bias, module->code_start,
                                         domain_countdown_offset(module->first_countdown),
                                         (uint8_t)agent.runtime.layout.state.young_limit};
    trampoline_write_common(&context, stub_site_slow_path);
    for (size_t i = 0; i < plan->trampoline_count; i++)
        trampoline_write(&context, module->trampolines + i * TRAMPOLINE_BYTES,
                         &plan_trampolines(plan)[i]);
    for (size_t i = 0; i < plan->loop_count; i++)
        trampoline_write_loop(&context, &module->loops[i], &plan_loops(plan)[i],
                              plan_loop_countdown(plan, i));
    if ((wrappers && !write_detours(module, wrappers, module->detours)) ||
        mprotect(area, size, PROT_READ | PROT_EXEC))
        return false;
    module->common = area;
    return true;
}

/* Other threads may be running C code in these pages, so they stay executable throughout. */
static bool set_writable(const struct module *module, bool is_writable)
{
    return mprotect((void *)page_start(module->code_start), plan_code_pages_bytes(module->plan),
                    PROT_READ | PROT_EXEC | (is_writable ? PROT_WRITE : 0)) == 0;
}

/* A debugger's breakpoint, or a file that changed after it was loaded, makes them differ. */
static bool detours_are_as_planned(const struct module *module)
{
    for (size_t i = 0; i < SYMBOL_WRAPPED_COUNT; i++) {
        const struct plan_detour *detour = &module->plan->runtime.detours[i];
        if (detour_patches[i].is_wanted && memcmp((void *)(module->bias + detour->address),
                                                  detour->original, detour_patch_bytes(detour)))
            return false;
    }
    return true;
}

static struct site_targets targets_of(const struct module *module)
{
    return (struct site_targets){(uintptr_t)module->trampolines - module->bias,
                                 (uintptr_t)module->loops - module->bias,
                                 (uint8_t)agent.runtime.layout.state.young_limit};
}

/* Returns as sites_switch does. */
static size_t switch_sites(struct module *module, bool to_patched)
{
    struct site_targets targets = targets_of(module);
    if (module->plan->site_count) /* one call instead of a fault a page */
        madvise((void *)page_start(module->code_start), plan_code_pages_bytes(module->plan),
                MADV_POPULATE_WRITE);
    module->is_patched = to_patched;
    return sites_switch(module->plan, (uint8_t *)module->code_start, &targets, to_patched);
}

void patching_restore_in_copy(const struct module *module, uint8_t *copy)
{
    struct site_targets targets = targets_of(module);
    sites_switch(module->plan, copy, &targets, false);
}

static void switch_detours(const struct module *module, bool to_patched)
{
    for (size_t i = 0; i < SYMBOL_WRAPPED_COUNT; i++) {
        const struct plan_detour *detour = &module->plan->runtime.detours[i];
        if (detour_patches[i].is_wanted)
            memcpy((void *)(module->bias + detour->address),
                   to_patched ? detour_patches[i].bytes : detour->original,
                   detour_patch_bytes(detour));
    }
    has_detours = to_patched;
}

bool patching_apply(struct module *module)
{
    bool has_runtime = module == modules_first();
    errno = ETXTBSY;
    if (has_runtime && !detours_are_as_planned(module))
        return false;
    struct generated_layout layout = layout_of(module);
    module->is_patched = !agent.has_come_late && patched_copy_install(module, &layout);
    if (!set_writable(module, true))
        return false;
    if (has_runtime)
        switch_detours(module, true);
    size_t skipped = module->is_patched ? 0 : switch_sites(module, true);
    set_writable(module, false);
    if (skipped)
        link_report_gap("the code of %zu allocation sites differs from its file", skipped);
    return true;
}

void patching_restore_sites(void)
{
    int saved_errno = errno;
    for (struct module *module = modules_first(); module < modules_end(); module++) {
        if (module->is_patched && set_writable(module, true)) {
            switch_sites(module, false);
            set_writable(module, false);
        }
    }
    errno = saved_errno;
}

/* While any site is patched, wrappers must go on giving new domains their own thread blocks. */
bool patching_restore_all(void)
{
    patching_restore_sites();
    for (const struct module *module = modules_first(); module < modules_end(); module++)
        if (module->is_patched)
            return false;
    if (has_detours && set_writable(modules_first(), true)) {
        switch_detours(modules_first(), false);
        set_writable(modules_first(), false);
    }
    return !has_detours;
}

bool patching_has_detours(void)
{
    return has_detours;
}
