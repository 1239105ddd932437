#include "x86_64/site_patch.h"

#include "base/macros.h"
#include "x86_64/detour.h"
#include "x86_64/encode.h"
#include "x86_64/trampoline.h"

enum { MAX_PATCH_BYTES = 11 };

struct generated_layout generated_layout_of(const struct plan *plan, size_t detour_count)
{
    struct generated_layout layout = {.detours = TRAMPOLINE_COMMON_BYTES};
    layout.trampolines = layout.detours + detour_count * DETOUR_MAX_BYTES;
    layout.loops = roundup(layout.trampolines + (size_t)plan->trampoline_count * TRAMPOLINE_BYTES,
                           LOOP_COPY_BYTES);
    layout.size_bytes =
        roundup(layout.loops + (size_t)plan->loop_count * LOOP_COPY_BYTES, PAGE_BYTES);
    return layout;
}

uintptr_t generated_usual_address(const struct plan *plan, const struct generated_layout *layout)
{
    return page_start(plan->loaded_start) - layout->size_bytes;
}

static void write_original(uint8_t *out, const struct plan_site *site,
                           const struct plan_trampoline *trampoline, uint8_t young_limit_offset)
{
    if (trampoline->form == SITE_INLINE)
        encode_compare_with_limit(encode_subtract(out, site->words), REGISTER_R15,
                                  young_limit_offset);
    else
        encode_transfer(out, PATCH_BYTES, OPCODE_CALL, site->address, trampoline->routine);
}

static void write_patch(uint8_t *out, const struct plan_site *site,
                        const struct site_targets *targets)
{
    if (site->loop)
        encode_transfer(out, site->patch_bytes, OPCODE_JUMP, site->address,
                        targets->loops + (size_t)(site->loop - 1) * LOOP_COPY_BYTES +
                            LOOP_ENTRY_OFFSET);
    else
        encode_transfer(out, site->patch_bytes, OPCODE_CALL, site->address,
                        targets->trampolines + (size_t)site->trampoline * TRAMPOLINE_BYTES);
}

size_t sites_switch(const struct plan *plan, uint8_t *code, const struct site_targets *targets,
                    bool to_patched)
{
    const struct plan_site *site = plan_sites(plan);
    const struct plan_trampoline *trampolines = plan_trampolines(plan);
    size_t skipped = 0;
    for (size_t left = plan->site_count; left > 0; left--, site++) {
        uint8_t *at = code + (site->address - plan->code_start);
        uint8_t original[MAX_PATCH_BYTES], patch[MAX_PATCH_BYTES];
        write_original(original, site, &trampolines[site->trampoline], targets->young_limit_offset);
        write_patch(patch, site, targets);
        if (memcmp(at, to_patched ? original : patch, site->patch_bytes) == 0)
            memcpy(at, to_patched ? patch : original, site->patch_bytes);
        else
            skipped++;
    }
    return skipped;
}
