/* Turns the agents' frame ids into the profile's frames and stacks. */
#pragma once

#include "plan/binaries.h"
#include "profile/profile.h"
#include "wire/records.h"

/* Past this many, a stack not seen before keeps only its two innermost calls. */
enum { PROFILE_MAX_WHOLE_STACKS = 1000000 };

#define STACK_CUT_NAME "(stack cut)"

struct stack_builder {
    struct profile *profile;
    const struct binaries *binaries;
    size_t max_stacks; /* 0 for PROFILE_MAX_WHOLE_STACKS */
    /* Frames met one after another mostly share their function or file. */
    struct known_string {
        const char *spelling;
        uint64_t string;
    } recent_strings[509];
    /* Open-addressed, since it is asked for every frame of every stack. */
    struct known_site {
        uint32_t frame_id, block, stack;
    } * sites;
    size_t site_slots, site_count;
};

void stack_builder_free(struct stack_builder *builder);

/* Whether the profile may have another whole stack. */
bool stack_builder_has_room(const struct stack_builder *builder);

/* The last stack that came through one ring, outermost first. */
struct stack_history {
    uint32_t depth;
    uint32_t built_depth; /* of `stacks` */
    uint32_t frame_ids[STACK_MAX_FRAMES];
    uint32_t stacks[STACK_MAX_FRAMES];
};

/* The frames of one block of an allocation point, or of a call if `block` is 0, as a stack of
 * their own. Returns 0 if there is no such frame or block. */
uint64_t stack_builder_site(struct stack_builder *builder, uint32_t frame_id, unsigned block);

/* Puts the frames of a call on `*stack`, unless they are glue. Returns false if the result is new
 * and may not be added; the caller then keeps a shorter stack, and notes the limit. */
bool stack_builder_call(struct stack_builder *builder, uint64_t *stack, uint32_t frame_id,
                        bool may_add);
void stack_builder_note_limit(struct stack_builder *builder);

/* Applies a record's stack to `history`, and gives the whole stack and its site.
 * Returns false if the record makes no sense. */
bool stack_builder_follow(struct stack_builder *builder, struct stack_history *history,
                          struct record_stack change, const uint32_t *frame_ids, uint32_t count,
                          unsigned block, uint64_t *stack, uint64_t *site);
