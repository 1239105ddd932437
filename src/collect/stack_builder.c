#include "collect/stack_builder.h"

#include "base/containers.h"
#include "base/macros.h"

#include <string.h>

/* Marks a cached site that is left out where it is only passed through. */
static const uint32_t glue_flag = 1U << 31;

static uint64_t stand_in(struct profile *profile, const char *name, enum frame_kind kind)
{
    struct frame frame = {.function = profile_intern_string(profile, name), .kind = kind};
    return profile_intern_stack(profile, profile_intern_frame(profile, frame), 0);
}

static uint64_t cut_root(struct profile *profile)
{
    return stand_in(profile, STACK_CUT_NAME, FRAME_CUT);
}

static struct known_string *slot_of(struct stack_builder *builder, const char *spelling)
{
    return &builder->recent_strings[(uintptr_t)spelling % COUNT_OF(builder->recent_strings)];
}

static uint64_t function_of(struct stack_builder *builder, const struct source_place *place)
{
    struct known_string *known = slot_of(builder, place->spelling);
    if (known->spelling != place->spelling) {
        char *name = source_place_function(place);
        *known = (struct known_string){place->spelling,
                                       profile_intern_string(builder->profile, *name ? name : "?")};
        free(name);
    }
    return known->string;
}

static uint64_t file_of(struct stack_builder *builder, const struct source_place *place)
{
    if (!place->file)
        return 0;
    struct known_string *known = slot_of(builder, place->file);
    if (known->spelling != place->file)
        *known = (struct known_string){place->file,
                                       profile_intern_string(builder->profile, place->file)};
    return known->string;
}

static enum frame_origin origin_of(const struct profile *profile, struct binary *binary,
                                   const struct frame *frame)
{
    static const enum frame_origin origins[] = {[HOME_UNKNOWN] = ORIGIN_UNKNOWN,
                                                [HOME_PROJECT] = ORIGIN_PROJECT,
                                                [HOME_INSTALLED] = ORIGIN_INSTALLED};
    const char *function = profile->strings[frame->function];
    if (!frame->file || strncmp(function, "Stdlib.", strlen("Stdlib.")) == 0)
        return ORIGIN_UNKNOWN;
    return origins[source_tree_find(&binary->sources, function, profile->strings[frame->file])];
}

static uint32_t build_site(struct stack_builder *builder, uint32_t frame_id, unsigned block)
{
    struct profile *profile = builder->profile;
    if (frame_id == NO_FRAME)
        return (uint32_t)stand_in(profile, "(runtime)", FRAME_RUNTIME);
    struct planned_frame known = binaries_find_frame(builder->binaries, frame_id);
    struct source_place places[MAX_INLINED_FRAMES];
    size_t count = known.descriptor
                       ? ocaml_code_places_at(&known.binary->code, known.descriptor, block, places)
                       : 0;
    if (count == 0)
        return 0;
    uint64_t stack = 0;
    for (size_t i = count; i-- > 0;) {
        const struct source_place *place = &places[i];
        struct frame frame = {
            .function = function_of(builder, place),
            .file = file_of(builder, place),
            .line = place->line,
            .column = place->column,
            .is_inlined = i + 1 < count,
            .kind = place->is_partial_application ? FRAME_PARTIAL_APPLICATION : FRAME_OCAML,
        };
        frame.origin = origin_of(profile, known.binary, &frame);
        stack = profile_intern_stack(profile, profile_intern_frame(profile, frame), stack);
    }
    return (uint32_t)stack | (places[0].is_glue ? glue_flag : 0);
}

static struct known_site *slot_of_site(const struct stack_builder *builder, uint32_t frame_id,
                                       unsigned block)
{
    for (size_t at = (frame_id + ((uint64_t)block << 32)) * 0x9e3779b97f4a7c15ULL >> 32;; at++) {
        struct known_site *slot = &builder->sites[at & (builder->site_slots - 1)];
        if (!slot->stack || (slot->frame_id == frame_id && slot->block == block))
            return slot;
    }
}

static void grow_sites(struct stack_builder *builder)
{
    struct known_site *old = builder->sites;
    size_t old_slots = builder->site_slots;
    builder->site_slots = MAX(4 * old_slots, 1024);
    builder->sites = memory_zeroed(builder->site_slots, sizeof *old);
    for (size_t i = 0; i < old_slots; i++)
        if (old[i].stack)
            *slot_of_site(builder, old[i].frame_id, old[i].block) = old[i];
    free(old);
}

static uint32_t flagged_site(struct stack_builder *builder, uint32_t frame_id, unsigned block)
{
    if (2 * builder->site_count >= builder->site_slots)
        grow_sites(builder);
    struct known_site *slot = slot_of_site(builder, frame_id, block);
    if (!slot->stack) {
        *slot = (struct known_site){frame_id, block, build_site(builder, frame_id, block)};
        builder->site_count += slot->stack != 0;
    }
    return slot->stack;
}

void stack_builder_free(struct stack_builder *builder)
{
    free(builder->sites);
}

uint64_t stack_builder_site(struct stack_builder *builder, uint32_t frame_id, unsigned block)
{
    return flagged_site(builder, frame_id, block) & ~glue_flag;
}

/* Puts the frames of `site` on top of `caller`. Returns 0 if that is new and may not be added. */
static uint64_t extend(struct profile *profile, uint64_t caller, uint64_t site, bool may_add)
{
    struct stack top = profile->stacks[site];
    if (top.caller && !(caller = extend(profile, caller, top.caller, may_add)))
        return 0;
    return may_add ? profile_intern_stack(profile, top.frame, caller)
                   : profile_find_stack(profile, top.frame, caller);
}

bool stack_builder_call(struct stack_builder *builder, uint64_t *stack, uint32_t frame_id,
                        bool may_add)
{
    uint32_t call = flagged_site(builder, frame_id, 0);
    return call & glue_flag || (*stack = extend(builder->profile, *stack, call, may_add));
}

static size_t max_stacks(const struct stack_builder *builder)
{
    return builder->max_stacks ? builder->max_stacks : PROFILE_MAX_WHOLE_STACKS;
}

bool stack_builder_has_room(const struct stack_builder *builder)
{
    return arrlenu(builder->profile->stacks) < max_stacks(builder);
}

void stack_builder_note_limit(struct stack_builder *builder)
{
    profile_add_gap(builder->profile,
                    "The limit of %zu distinct stacks was reached: later ones are cut short.",
                    max_stacks(builder));
}

static uint64_t shortened_stack(struct stack_builder *builder, const struct stack_history *history,
                                uint64_t site)
{
    struct profile *profile = builder->profile;
    stack_builder_note_limit(builder);
    uint64_t root = cut_root(profile);
    uint64_t call_site =
        history->depth < 2 ? 0
                           : stack_builder_site(builder, history->frame_ids[history->depth - 2], 0);
    return extend(profile, call_site ? extend(profile, root, call_site, true) : root, site, true);
}

bool stack_builder_follow(struct stack_builder *builder, struct stack_history *history,
                          struct record_stack change, const uint32_t *frame_ids, uint32_t count,
                          unsigned block, uint64_t *stack, uint64_t *site)
{
    if (change.kept_frames > history->depth ||
        count > STACK_MAX_FRAMES - (uint32_t)change.kept_frames)
        return false;
    history->depth = change.kept_frames;
    history->built_depth = MIN(history->built_depth, history->depth);
    while (count > 0)
        history->frame_ids[history->depth++] = frame_ids[--count];
    *site = stack_builder_site(
        builder, history->depth ? history->frame_ids[history->depth - 1] : NO_FRAME, block);
    if (!*site)
        return false;

    struct profile *profile = builder->profile;
    bool may_add = stack_builder_has_room(builder);
    uint32_t calls = history->depth ? history->depth - 1 : 0;
    uint32_t *built = &history->built_depth;
    *built = MIN(*built, calls);
    uint64_t caller = *built ? history->stacks[*built - 1] : change.is_cut ? cut_root(profile) : 0;
    for (; *built < calls; history->stacks[(*built)++] = (uint32_t)caller) {
        uint32_t call = flagged_site(builder, history->frame_ids[*built], 0);
        if (!call)
            return false;
        if (!(call & glue_flag) && !(caller = extend(profile, caller, call, may_add)))
            break;
    }
    *stack = *built == calls ? extend(profile, caller, *site, may_add) : 0;
    if (!*stack)
        *stack = shortened_stack(builder, history, *site);
    return true;
}
