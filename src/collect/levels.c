#include "collect/levels.h"

#include "base/containers.h"
#include "base/macros.h"

#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <unistd.h>

struct resident levels_read_resident(pid_t pid)
{
    char path[32], status[RESIDENT_TEXT_BYTES] = "";
    snprintf(path, sizeof path, "/proc/%d/status", pid);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return (struct resident){0};
    ssize_t size_bytes = read(file, status, sizeof status - 1);
    close(file);
    return resident_parse(size_bytes > 0 ? status : "");
}

void levels_fill(struct usage *usage, struct domain_reader *const *domains,
                 struct resident resident, uint64_t *seen_peak_bytes)
{
    enum { MINOR_HEAP_WORDS = 0 }; /* among the parameters */
    const uint64_t plausible_limit = 1ULL << 40;
    if (!resident.bytes)
        return;
    usage->resident_bytes = resident.bytes;
    usage->most_resident_bytes =
        MAX(resident.bytes, resident.peak_bytes > *seen_peak_bytes ? resident.peak_bytes : 0);
    *seen_peak_bytes = MAX(*seen_peak_bytes, resident.peak_bytes);
    arreach (domain, domains) {
        const struct shared_domain *shared = (*domain)->shared;
        bool has_ended = shared->is_final && !shared->is_leaving && (*domain)->ring.domain;
        if (has_ended)
            continue;
        usage->minor_heap_words +=
            MIN(shared->process.parameters[MINOR_HEAP_WORDS], plausible_limit);
        usage->stack_bytes += MIN(shared->stack_bytes, plausible_limit);
    }
}

/* Blocks that were certain to be sampled are no estimate, so the others give way. */
static void cap_to_heap(struct interval *interval)
{
    double all_words = 0, estimated_words = 0;
    arreach (row, interval->live) {
        all_words += (double)row->words;
        estimated_words += row->error_words ? (double)row->words : 0;
    }
    double excess_words = all_words - (double)interval->usage.heap_peak_words;
    if (!interval->usage.heap_peak_words || excess_words <= 0 || excess_words >= estimated_words)
        return;
    arreach (row, interval->live)
        if (row->error_words)
            row->words = (uint64_t)((double)row->words * (1 - excess_words / estimated_words));
}

void levels_fill_live(struct interval *interval, struct domain_reader *const *domains)
{
    /* In the order of the rows. Errors are independent. */
    struct variances {
        uint64_t key;
        double words, off_heap_bytes;
    } *variances = NULL;
    arreach (domain, domains) {
        arreach (sample, (*domain)->ring.live) {
            ptrdiff_t at = hmgeti(variances, sample->stack);
            if (at < 0) {
                at = hmlen(variances);
                hmputs(variances, (struct variances){.key = sample->stack});
                arrput(interval->live, (struct live_words){.stack = sample->stack});
            }
            struct live_words *row = &interval->live[at];
            row->words += sample->words;
            row->samples += sample->samples;
            row->off_heap_bytes += sample->off_heap_bytes;
            row->sliced_bytes += sample->sliced_bytes;
            variances[at].words += pow((double)sample->error_words, 2);
            variances[at].off_heap_bytes += pow((double)sample->off_heap_error_bytes, 2);
        }
    }
    for (ptrdiff_t at = 0; at < hmlen(variances); at++) {
        interval->live[at].error_words = (uint64_t)sqrt(variances[at].words);
        interval->live[at].off_heap_error_bytes = (uint64_t)sqrt(variances[at].off_heap_bytes);
    }
    hmfree(variances);
    cap_to_heap(interval);
}
