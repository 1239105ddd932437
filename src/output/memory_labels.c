#include "output/memory_labels.h"

#include "analysis/names.h"
#include "base/memory.h"
#include "output/figure.h"

#include <math.h>
#include <stdio.h>

#define MIN_SHOWN_SHARE 0.005
#define MIN_EMPTIED_SHARE 0.25

/* An estimate from fewer than about ten samples is no more than an order of size. */
static const char *doubt(double bytes, double error_bytes)
{
    return error_bytes > bytes / 3 ? "roughly " : error_bytes > bytes / 100 ? "~" : "";
}

char *label_memory_parts(const struct memory_account *account)
{
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    double least_bytes = MIN_SHOWN_SHARE * account->resident_bytes;
    fprintf(out, "heap %s", figure_bytes(account->major_heap_bytes).text);
    if (account->live_bytes > 0)
        fprintf(out, " (live %s%s%s)", doubt(account->live_bytes, account->live_error_bytes),
                figure_bytes(account->live_bytes).text,
                account->has_outgrown_census ? " at the last cycle" : "");
    if (account->off_heap_live_bytes > least_bytes)
        fprintf(out, ", off-heap %s%s",
                account->lacks_older_blocks
                    ? "at least "
                    : doubt(account->off_heap_live_bytes, account->off_heap_error_bytes),
                figure_bytes(account->off_heap_live_bytes).text);
    if (account->stack_bytes > least_bytes)
        fprintf(out, ", stacks %s", figure_bytes(account->stack_bytes).text);
    if (!isnan(account->minor_heap_bytes))
        fprintf(out, ", minor heap %s", figure_bytes(account->minor_heap_bytes).text);
    if (account->untouched_bytes > 0)
        fputs("; some is untouched", out);
    else if (!isnan(account->other_bytes))
        fprintf(out, ", other %s", figure_bytes(account->other_bytes).text);
    if (account->emptied_bytes > MIN_EMPTIED_SHARE * account->resident_bytes)
        fprintf(out, " (up to %s is emptied heap)", figure_bytes(account->emptied_bytes).text);
    fclose(out);
    return text;
}

char *label_memory_peak(const struct profile *profile, const struct memory_summary *memory,
                        bool names_program)
{
    const struct memory_account *fullest = &memory->fullest;
    if (isnan(fullest->resident_bytes))
        return NULL;
    const char *program = profile->strings[profile->processes[fullest->process].program];
    bool was_brief = memory->peak_bytes > 1.05 * fullest->resident_bytes;
    char *parts = label_memory_parts(fullest);
    char *text =
        memory_format("Memory%s%s peaked at %s%s%s: %s", names_program ? " of " : "",
                      names_program ? name_of_file(program) : "",
                      was_brief ? figure_bytes(memory->peak_bytes).text : "",
                      was_brief ? "; at " : "", figure_bytes(fullest->resident_bytes).text, parts);
    free(parts);
    return text;
}
