#include "wire/generated.h"

struct generated_layout generated_layout_of(const struct plan *plan, size_t entry_count)
{
    struct generated_layout layout = {.entry_slots = TRAMPOLINE_COMMON_BYTES};
    layout.trampolines = layout.entry_slots + entry_count * ENTRY_SLOT_BYTES;
    layout.loops = roundup(layout.trampolines + (size_t)plan->trampoline_count * TRAMPOLINE_BYTES,
                           LOOP_COPY_BYTES);
    layout.size_bytes =
        roundup(layout.loops + (size_t)plan->loop_count * LOOP_COPY_BYTES, plan->page_bytes);
    return layout;
}

uintptr_t generated_usual_address(const struct plan *plan, const struct generated_layout *layout)
{
    return plan_page_start(plan, plan->loaded_start) - layout->size_bytes;
}

size_t sites_switch(const struct plan *plan, uint8_t *code, const struct site_targets *targets,
                    bool to_patched)
{
    const struct plan_site *site = plan_sites(plan);
    const struct trampoline *trampolines = plan_trampolines(plan);
    size_t skipped = 0;
    for (size_t left = plan->site_count; left > 0; left--, site++) {
        struct site_patch patch = {
            .address = site->address,
            .patch_bytes = site->patch_bytes,
            .words = site->words,
            .trampoline = &trampolines[site->trampoline],
            .target = site->loop
                          ? targets->loops + (size_t)(site->loop - 1) * LOOP_COPY_BYTES
                          : targets->trampolines + (size_t)site->trampoline * TRAMPOLINE_BYTES,
            .is_in_loop = site->loop != 0,
            .young_limit_offset = targets->young_limit_offset,
        };
        skipped += !site_switch(code + (site->address - plan->code_start), &patch, to_patched);
    }
    return skipped;
}
