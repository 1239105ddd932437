/* What brought a pause on, which is seldom the code that was running. */
#pragma once

#include "analysis/callers.h"
#include "analysis/pauses.h"

/* CHARGE_PROMOTION stands for all words that enter the major heap. */
enum charge pause_charge(const struct pause *pause);

/* "compaction", "deep_stack"...: as the kinds of findings. */
const char *pause_charge_name(const struct pause *pause);

struct pause_causes {
    const struct analysis *analysis;
    struct callers callers;
    struct weak_stacks weak;
    struct {
        uint64_t key, value;
    } * known;
};

void pause_causes_init(struct pause_causes *causes, const struct analysis *analysis);
void pause_causes_free(struct pause_causes *causes);

/* The stack of the user's line that did most to bring it on; 0 if no one line did. */
uint64_t pause_causes_find(struct pause_causes *causes, const struct long_pause *entry);
