#include "record/planner.h"

#include "base/containers.h"
#include "runtime/block.h"
#include "x86_64/sites.h"

#include <string.h>

static enum plan_frame_role role_of(const struct ocaml_code *code,
                                    const struct descriptor *descriptor)
{
    if (descriptor->is_boundary)
        return descriptor->return_address == code->fiber_base ? ROLE_FIBER_BASE : ROLE_ENTRY_FROM_C;
    if (descriptor->enters_gc)
        return descriptor->block_count ? ROLE_ALLOCATION : ROLE_POLL;
    return ROLE_CALL;
}

static unsigned allocated_words(const struct descriptor *descriptor)
{
    unsigned words = 0;
    for (unsigned block = 0; block < descriptor->block_count; block++)
        words += descriptor_block_words(descriptor, block);
    return words;
}

static void append(struct plan **plan, const void *items, size_t size_bytes)
{
    size_t held_bytes = (*plan)->size_bytes;
    *plan = memory_resize(*plan, held_bytes + size_bytes);
    (*plan)->size_bytes += size_bytes;
    if (size_bytes)
        memcpy((char *)*plan + held_bytes, items, size_bytes);
}

static void append_stretches(struct plan **plan)
{
    uint32_t count = plan_stretch_count(*plan), first = 0;
    uint32_t *stretches = memory_zeroed(count, sizeof *stretches);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t start = (*plan)->code_start + i * PLAN_STRETCH_BYTES;
        while (first < (*plan)->frame_count && plan_frames(*plan)[first].return_address < start)
            first++;
        stretches[i] = first;
    }
    append(plan, stretches, count * sizeof *stretches);
    free(stretches);
}

struct plan *planner_plan(const struct plan *header, const struct elf_file *file,
                          const struct ocaml_code *code, const struct runtime_layout *layout,
                          size_t *unmatched_sites)
{
    size_t frame_count = arrlenu(code->descriptors);
    size_t size_bytes = sizeof *header + frame_count * sizeof(struct plan_frame);
    struct plan *plan = memcpy(memory_zeroed(1, size_bytes), header, sizeof *header);
    struct plan_site *sites = NULL;
    uint16_t *block_words = NULL;
    for (size_t i = 0; i < frame_count; i++) {
        struct descriptor descriptor = ocaml_code_descriptor(code, i);
        unsigned words = allocated_words(&descriptor);
        struct plan_frame *frame = (struct plan_frame *)plan_frames(plan) + i;
        *frame = (struct plan_frame){.return_address = (uint32_t)descriptor.return_address,
                                     .frame_bytes = descriptor.frame_bytes,
                                     .allocated_words = (uint16_t)words,
                                     .role = (uint8_t)role_of(code, &descriptor)};
        if (frame->role != ROLE_ALLOCATION)
            continue;
        struct plan_site site = {.frame = (uint32_t)i,
                                 .first_block = (uint32_t)arrlenu(block_words),
                                 .words = (uint16_t)words,
                                 .block_count = descriptor.block_count};
        if (words > MAX_YOUNG_WORDS || !site_match(&file->code, frame->return_address,
                                                   (uint8_t)layout->state.young_limit, &site)) {
            ++*unmatched_sites;
            continue;
        }
        arrput(sites, site);
        frame->site = (uint32_t)arrlenu(sites);
        for (unsigned block = 0; block < descriptor.block_count; block++)
            arrput(block_words, (uint16_t)descriptor_block_words(&descriptor, block));
    }

    plan->size_bytes = size_bytes;
    plan->image_start = (uint32_t)file->image_start;
    plan->image_end = (uint32_t)file->image_end;
    plan->code_start = (uint32_t)file->code.address;
    plan->code_end = (uint32_t)(file->code.address + file->code.size);
    plan->frame_count = (uint32_t)frame_count;
    plan->site_count = (uint32_t)arrlenu(sites);
    plan->block_count = (uint32_t)arrlenu(block_words);
    append_stretches(&plan);
    append(&plan, sites, arrlenu(sites) * sizeof *sites);
    append(&plan, block_words, arrlenu(block_words) * sizeof *block_words);
    arrfree(sites);
    arrfree(block_words);
    return plan;
}
