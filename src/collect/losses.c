#include "collect/losses.h"

void losses_add(struct losses *losses, const struct domain_totals *before,
                const struct domain_totals *now)
{
    losses->counts[LOSS_UNTIMED_PAUSES] += now->untimed_pauses - before->untimed_pauses;
    losses->counts[LOSS_PAUSES] += now->lost_pauses - before->lost_pauses;
    losses->counts[LOSS_SAMPLES] += now->lost_samples - before->lost_samples;
    losses->counts[LOSS_FATES] += now->lost_fates - before->lost_fates;
    losses->counts[LOSS_STRETCHES] += now->unprobed_stretches - before->unprobed_stretches;
}

void losses_report(struct losses *losses, struct profile *profile, bool is_end)
{
    static const char *const sentences[LOSS_COUNT] = {
        [LOSS_UNTIMED_PAUSES] = "collections were not timed: the program replaced the runtime's "
                                "timing hooks, or switched threads in the midst of them.",
        [LOSS_PAUSES] = "pauses were lost, because gcblame fell behind. GC time is whole; pause "
                        "percentiles and triggers lack them.",
        [LOSS_SAMPLES] =
            "allocation samples were lost, because gcblame fell behind. Words per line "
            "do not depend on them; other estimates rest on the remaining samples.",
        [LOSS_FATES] = "sampled blocks could not be followed, so promoted and live words rest on "
                       "the others.",
        [LOSS_STRETCHES] =
            "times, sampling paused until the next minor collection, because the stack was nearly "
            "full. Lines lack those words; a higher `ulimit -s` helps.",
    };
    for (int loss = 0; loss < LOSS_COUNT; loss++) {
        uint64_t count = losses->counts[loss];
        if (is_end ? count == losses->reported[loss] : count <= 10 * losses->reported[loss])
            continue;
        losses->reported[loss] = count;
        profile_add_gap(profile, "%s%lu %s", is_end ? "" : "At least ", count, sentences[loss]);
    }
}
