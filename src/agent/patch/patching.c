#include "agent/patch/patching.h"

#include "agent/domain/domain.h"
#include "agent/patch/patched_copy.h"
#include "agent/session/link.h"
#include "arch/patching.h"

#include <errno.h>
#include <string.h>

void *patching_originals[PLAN_MAX_SYMBOLS];

static struct {
    bool is_wanted;
    uint8_t bytes[ENTRY_PATCH_MAX_BYTES];
} wanted_patches[SYMBOL_WRAPPED_COUNT];
static bool has_entry_patches;

/* Within reach of all the module. Below it is best: above an executable, its heap grows. */
static uint8_t *map_near(const struct module *module, size_t size)
{
    enum { STEP_BYTES = 64 << 20, STEPS = 24 };
    intptr_t start =
        (intptr_t)plan_page_start(module->plan, module->bias + module->plan->loaded_start);
    intptr_t end = (intptr_t)(module->bias + module->plan->loaded_end);
    for (intptr_t step = 0; step < 2 * STEPS; step++) {
        intptr_t hint = step < STEPS ? start - (intptr_t)size - step * STEP_BYTES
                                     : start + (2 * STEPS - step) * STEP_BYTES;
        if (hint <= 0)
            continue;
        uint8_t *area = host_map_at((uintptr_t)hint, size);
        if (!area)
            return NULL;
        if (code_is_within_reach((uintptr_t)MIN(start, (intptr_t)area),
                                 (uintptr_t)MAX(end, (intptr_t)(area + size))))
            return area;
        host_unmap(area, size);
    }
    host_error = ENOMEM;
    return NULL;
}

static bool write_entry_slots(const struct module *module, void *const *wrappers, uint8_t *at)
{
    for (size_t i = 0; i < SYMBOL_WRAPPED_COUNT; i++, at += ENTRY_SLOT_BYTES) {
        const struct entry_patch *entry = &module->plan->runtime.entry_patches[i];
        if (wanted_patches[i].is_wanted && !entry->address)
            return session_give_up("the machine code of %s has a form that gcblame cannot wrap",
                                   runtime_symbol_name(i, 0));
        if (wanted_patches[i].is_wanted)
            patching_originals[i] =
                entry_patch_write(at, entry, module->bias, wrappers[i], wanted_patches[i].bytes);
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
        wanted_patches[i].is_wanted = wrappers[i] && this_runtime()->symbols[i];
        if (wanted_patches[i].is_wanted && !patching_originals[i])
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
    host_populate(area, size);

    module->entry_slots = area + layout.entry_slots;
    module->trampolines = area + layout.trampolines;
    module->loops = area + layout.loops;
    module->loops_end = module->loops + (size_t)plan->loop_count * LOOP_COPY_BYTES;
    struct trampoline_context context = {area, module->bias, module->code_start,
                                         domain_countdown_offset(module->first_countdown),
                                         (uint8_t)this_runtime()->layout.state.young_limit};
    trampoline_write_common(&context, stub_site_slow_path);
    for (size_t i = 0; i < plan->trampoline_count; i++)
        trampoline_write(&context, module->trampolines + i * TRAMPOLINE_BYTES,
                         &plan_trampolines(plan)[i]);
    for (size_t i = 0; i < plan->loop_count; i++)
        loop_copy_write(&context, module->loops + i * LOOP_COPY_BYTES, &plan_loops(plan)[i],
                        plan_loop_countdown(plan, i));
    if ((wrappers && !write_entry_slots(module, wrappers, module->entry_slots)) ||
        !host_protect_code(area, size, false)) {
        int cause = host_error;
        host_unmap(area, size);
        host_error = cause;
        return false;
    }
    code_was_written(area, size);
    module->common = area;
    return true;
}

/* Other threads may be running C code in these pages, so they stay executable throughout. */
static bool set_writable(const struct module *module, bool is_writable)
{
    return host_protect_code((void *)plan_page_start(module->plan, module->code_start),
                             plan_code_pages_bytes(module->plan), is_writable);
}

/* A debugger's breakpoint, or a file that changed after it was loaded, makes them differ. */
static bool entry_patches_are_as_planned(const struct module *module)
{
    for (size_t i = 0; i < SYMBOL_WRAPPED_COUNT; i++) {
        const struct entry_patch *entry = &module->plan->runtime.entry_patches[i];
        if (wanted_patches[i].is_wanted &&
            memcmp((void *)(module->bias + entry->address), entry->original, entry->patch_bytes))
            return false;
    }
    return true;
}

static struct site_targets targets_of(const struct module *module)
{
    return (struct site_targets){(uintptr_t)module->trampolines - module->bias,
                                 (uintptr_t)module->loops - module->bias,
                                 (uint8_t)this_runtime()->layout.state.young_limit};
}

/* Returns as sites_switch does. */
static size_t switch_sites(struct module *module, bool to_patched)
{
    struct site_targets targets = targets_of(module);
    if (module->plan->site_count)
        host_populate((void *)plan_page_start(module->plan, module->code_start),
                      plan_code_pages_bytes(module->plan));
    module->is_patched = to_patched;
    return sites_switch(module->plan, (uint8_t *)module->code_start, &targets, to_patched);
}

void patching_restore_in_copy(const struct module *module, uint8_t *copy)
{
    struct site_targets targets = targets_of(module);
    sites_switch(module->plan, copy, &targets, false);
}

static void switch_entry_patches(const struct module *module, bool to_patched)
{
    for (size_t i = 0; i < SYMBOL_WRAPPED_COUNT; i++) {
        const struct entry_patch *entry = &module->plan->runtime.entry_patches[i];
        void *code = (void *)(module->bias + entry->address);
        if (wanted_patches[i].is_wanted) {
            memcpy(code, to_patched ? wanted_patches[i].bytes : entry->original,
                   entry->patch_bytes);
            code_was_written(code, entry->patch_bytes);
        }
    }
    has_entry_patches = to_patched;
}

bool patching_apply(struct module *module)
{
    bool has_runtime = module == modules_first();
    host_error = ETXTBSY;
    if (has_runtime && !entry_patches_are_as_planned(module))
        return false;
    struct generated_layout layout = layout_of(module);
    module->is_patched = !session_is_attached() && patched_copy_install(module, &layout);
    if (!set_writable(module, true))
        return false;
    if (has_runtime)
        switch_entry_patches(module, true);
    size_t skipped = module->is_patched ? 0 : switch_sites(module, true);
    set_writable(module, false);
    if (skipped)
        link_report_gap("the code of %zu allocation sites differs from its file", skipped);
    return true;
}

void patching_restore_sites(void)
{
    for (struct module *module = modules_first(); module < modules_end(); module++) {
        if (module->is_patched && set_writable(module, true)) {
            switch_sites(module, false);
            set_writable(module, false);
        }
    }
}

/* While any site is patched, wrappers must go on giving new domains their own stub states. */
bool patching_restore_all(void)
{
    patching_restore_sites();
    for (const struct module *module = modules_first(); module < modules_end(); module++)
        if (module->is_patched)
            return false;
    if (has_entry_patches && set_writable(modules_first(), true)) {
        switch_entry_patches(modules_first(), false);
        set_writable(modules_first(), false);
    }
    return !has_entry_patches;
}

bool patching_has_entry_patches(void)
{
    return has_entry_patches;
}
