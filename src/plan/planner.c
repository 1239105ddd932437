#include "plan/planner.h"

#include "arch/planning.h"
#include "base/containers.h"
#include "base/page_size.h"
#include "runtime/block.h"

#include <string.h>

enum { MAX_TRAMPOLINES = 1024, MAX_LOOPS = 4096, PREFETCH_DISTANCE = 24 };

/* The plan's arrays, in the making. */
struct parts {
    const struct span *code;
    uint8_t young_limit_offset;
    struct plan_site *sites;
    struct trampoline *trampolines;
    struct moved_loop *loops;
    uint16_t *block_words;
};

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

/* Adds it if need be. Returns MAX_TRAMPOLINES at the limit. */
static size_t find_trampoline(struct parts *parts, struct trampoline wanted)
{
    size_t at = 0, count = arrlenu(parts->trampolines);
    while (at < count && memcmp(&parts->trampolines[at], &wanted, sizeof wanted) != 0)
        at++;
    if (at == count && count < MAX_TRAMPOLINES)
        arrput(parts->trampolines, wanted);
    return at;
}

static bool add_site(struct parts *parts, const struct descriptor *descriptor, uint32_t frame)
{
    unsigned words = allocated_words(descriptor);
    struct matched_site found;
    if (words > MAX_YOUNG_WORDS || !site_match(parts->code, (uint32_t)descriptor->return_address,
                                               words, parts->young_limit_offset, &found))
        return false;

    size_t trampoline = find_trampoline(parts, found.trampoline);
    if (trampoline == MAX_TRAMPOLINES)
        return false;

    struct plan_site site = {.address = found.address,
                             .frame = frame,
                             .first_block = (uint32_t)arrlenu(parts->block_words),
                             .words = (uint16_t)words,
                             .trampoline = (uint16_t)trampoline,
                             .block_count = descriptor->block_count,
                             .patch_bytes = (uint8_t)found.patch_bytes};
    struct moved_loop loop;
    if (arrlen(parts->loops) < MAX_LOOPS && loop_plan(parts->code, &found, &loop)) {
        arrput(parts->loops, loop);
        site.loop = (uint16_t)arrlenu(parts->loops);
    }
    arrput(parts->sites, site);
    for (unsigned block = 0; block < descriptor->block_count; block++)
        arrput(parts->block_words, (uint16_t)descriptor_block_words(descriptor, block));
    return true;
}

/* Moves the sites to the end of the plan, in order, and tells their frames. Returns how many had to
 * go, for sharing a countdown. */
static size_t append_sites(struct plan **plan, struct parts *parts)
{
    size_t count = arrlenu(parts->sites);
    struct addressed *order = memory_resident(count * sizeof *order);
    for (uint32_t i = 0; i < count; i++)
        order[i] = (struct addressed){plan_patch_end(&parts->sites[i]), i};
    address_order_sort(order, count);
    struct plan *grown = *plan =
        memory_resize(*plan, (*plan)->size_bytes + count * sizeof *parts->sites);
    struct plan_site *sorted = (struct plan_site *)plan_sites(grown);
    for (size_t i = 0; i < count; i++) {
        if (i > 0 && countdown_of(order[i].address, grown->code_start) ==
                         countdown_of(order[i - 1].address, grown->code_start))
            continue;
        const struct plan_site *site = &parts->sites[order[i].item];
        sorted[grown->site_count++] = *site;
        ((struct plan_frame *)plan_frames(grown))[site->frame].site = grown->site_count;
    }
    grown->size_bytes += grown->site_count * sizeof *sorted;
    free(order);
    arrfree(parts->sites);
    return count - grown->site_count;
}

static void fill_buckets(struct plan *plan)
{
    struct plan_bucket *buckets = (struct plan_bucket *)plan_buckets(plan), first = {0};
    for (uint32_t i = 0, count = plan_bucket_count(plan); i < count; i++) {
        uint32_t start = plan->code_start + i * PLAN_BUCKET_BYTES;
        while (first.frame < plan->frame_count &&
               plan_frames(plan)[first.frame].return_address < start)
            first.frame++;
        while (first.site < plan->site_count &&
               plan_patch_end(&plan_sites(plan)[first.site]) < start)
            first.site++;
        buckets[i] = first;
    }
}

/* Moves an stb_ds array to the end of the plan, and gives its length. */
#define APPEND(plan, array, count)                                                                 \
    do {                                                                                           \
        append(&(plan), array, arrlenu(array) * sizeof *(array));                                  \
        (plan)->count = (uint32_t)arrlenu(array);                                                  \
        arrfree(array);                                                                            \
    } while (0)

static void append(struct plan **plan, const void *items, size_t size_bytes)
{
    size_t held_bytes = (*plan)->size_bytes;
    *plan = memory_resize(*plan, held_bytes + size_bytes);
    (*plan)->size_bytes += size_bytes;
    if (size_bytes)
        memcpy((char *)*plan + held_bytes, items, size_bytes);
}

static void prefetch_frame(const struct ocaml_code *code, size_t position)
{
    const struct addressed *descriptor = &code->descriptors[position];
    __builtin_prefetch(span_at(&code->data, descriptor->item, 0));
    __builtin_prefetch(span_at(&code->file->code, descriptor->address, 0));
}

struct plan *planner_plan(const struct plan *header, const struct elf_file *file,
                          const struct ocaml_code *code, const struct runtime_layout *layout,
                          size_t *unmatched_sites)
{
    struct plan start = *header;
    start.page_bytes = (uint32_t)page_bytes();
    start.loaded_start = (uint32_t)file->loaded_start;
    start.loaded_end = (uint32_t)file->loaded_end;
    start.code_start = (uint32_t)file->code.address;
    start.code_end = (uint32_t)(file->code.address + file->code.size);
    start.frame_count = (uint32_t)arrlenu(code->descriptors);
    start.size_bytes = sizeof start + start.frame_count * sizeof(struct plan_frame) +
                       plan_bucket_count(&start) * sizeof(struct plan_bucket);
    struct plan *plan = memcpy(memory_resident(start.size_bytes), &start, sizeof start);

    struct parts parts = {.code = &file->code,
                          .young_limit_offset = (uint8_t)layout->state.young_limit};
    arrsetcap(parts.sites, plan->frame_count);
    for (uint32_t i = 0; i < plan->frame_count; i++) {
        struct descriptor descriptor;
        ocaml_code_descriptor(code, i, &descriptor);
        prefetch_frame(code, MIN(i + PREFETCH_DISTANCE, plan->frame_count - 1));
        struct plan_frame *frame = (struct plan_frame *)plan_frames(plan) + i;
        *frame = (struct plan_frame){.return_address = (uint32_t)descriptor.return_address,
                                     .frame_bytes = descriptor.frame_bytes,
                                     .allocated_words = (uint16_t)allocated_words(&descriptor),
                                     .role = (uint8_t)role_of(code, &descriptor)};
        *unmatched_sites += frame->role == ROLE_ALLOCATION && !plan->is_sampled &&
                            !add_site(&parts, &descriptor, i);
    }
    *unmatched_sites += append_sites(&plan, &parts);
    APPEND(plan, parts.trampolines, trampoline_count);
    APPEND(plan, parts.loops, loop_count);
    APPEND(plan, parts.block_words, block_count);
    fill_buckets(plan);
    return plan;
}
