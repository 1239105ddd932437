/* Counts what the agents could not send, and says so in the profile's gaps. */
#pragma once

#include "profile/profile.h"
#include "wire/shared.h"

enum loss {
    LOSS_UNTIMED_PAUSES,
    LOSS_PAUSES,
    LOSS_SAMPLES,
    LOSS_FATES,
    LOSS_STRETCHES,
    LOSS_COUNT
};

struct losses {
    uint64_t counts[LOSS_COUNT], reported[LOSS_COUNT];
};

void losses_add(struct losses *losses, const struct domain_totals *before,
                const struct domain_totals *now);

/* Gaps cannot be changed, so until the end a loss is only mentioned again when it is tenfold. */
void losses_report(struct losses *losses, struct profile *profile, bool is_end);
