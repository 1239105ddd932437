#include "output/findings/memory.h"

#include "analysis/findings/fragmentation.h"
#include "analysis/findings/leaks.h"
#include "base/memory.h"
#include "output/figure.h"

#include <inttypes.h>

static void word_holder(FILE *out, const struct finding *finding, const char *where)
{
    static const struct {
        const char *named, *nameless;
    } leads[] = {
        [LEAK_OF_VALUE] = {"", "A top-level value"},
        [LEAK_OF_MODULE] = {"A top-level value of ", "A top-level value"},
        [LEAK_OF_STACK] = {"A local value of ", "A thread's stack"},
        [LEAK_OF_C_ROOT] = {"The C root ", "What C code keeps in global roots"},
        [LEAK_OF_FINALISER] = {"What is kept for the finaliser ", "What finalisers keep"},
    };
    fputs(finding->place.function ? leads[finding->variant].named : "", out);
    sentence_place(out, &finding->place, leads[finding->variant].nameless);
    fprintf(out, " grew by %s%s in %s", figure_bytes(finding->bytes).text, where,
            figure_duration(finding->ns).text);
}

static void word_line(FILE *out, const struct finding *finding, const char *where)
{
    fputs("What ", out);
    sentence_place(out, &finding->place, "the program");
    fprintf(out, " allocates piles up: about %s%s in %s", figure_bytes(finding->bytes).text, where,
            figure_duration(finding->ns).text);
}

static const char ask_for_holder[] = " gcblame heap names who holds it.";

void word_leak(FILE *out, const struct finding *finding)
{
    bool is_line = finding->variant == LEAK_OF_LINE;
    (is_line ? word_line : word_holder)(out, finding, "");
    if (finding->other_place.function) {
        fprintf(out, ", and has %s closures of ", figure_count(finding->count).text);
        sentence_place(out, &finding->other_place, "");
        fputs(".\nIf they are callbacks, take each off once it is no longer needed.", out);
        return;
    }
    fprintf(out,
            ".\nUnless that is the result being built, drop old entries or bound their number.%s",
            is_line ? ask_for_holder : "");
}

void word_off_heap_leak(FILE *out, const struct finding *finding)
{
    bool is_line = finding->variant == LEAK_OF_LINE;
    (is_line ? word_line : word_holder)(out, finding, " outside the heap");
    fprintf(out, ".\n%s%s",
            finding->part > 0.5
                ? "A slice (Bigarray.sub) keeps its whole buffer: copy out the part to keep."
                : "Let go of each buffer once it is done with.",
            is_line ? ask_for_holder : "");
}

void word_fiber_leak(FILE *out, const struct finding *finding)
{
    bool is_sampled = finding->variant == LEAK_OF_SAMPLED_PERFORM;
    if (finding->variant != LEAK_OF_PERFORM && !is_sampled) {
        word_holder(out, finding, " of suspended fibers");
        fputs(finding->other_place.function ? ", which wait in " : "", out);
        sentence_place(out, &finding->other_place, "");
        fputs(".\nContinue or discontinue them: only that frees a fiber's stack.", out);
        return;
    }
    /* A perform allocates so little that a count from samples is often out by half. */
    bool is_counted = finding->count && !is_sampled;
    fputs(is_counted ? figure_plural((uint64_t)finding->count, "fiber").text : "Fibers", out);
    fputs(" that performed an effect in ", out);
    sentence_place(out, &finding->place, "the program");
    fprintf(out,
            " were dropped, and their stacks are never freed: %s%s.\n"
            "Have the handler continue or discontinue every continuation.",
            is_sampled ? "up to " : "", figure_bytes(finding->bytes).text);
}

void word_fragmentation(FILE *out, const struct finding *finding)
{
    fprintf(
        out, "The heap takes %s for about %s of live data.\n%s", figure_bytes(finding->bytes).text,
        figure_bytes(finding->part * finding->bytes).text,
        finding->variant == FRAGMENTATION_CAN_COMPACT
            ? "Call Gc.compact after a peak to give the rest back, or keep less at the peak."
            : "Keep less at the peak: only from OCaml 5.2 on can Gc.compact give the rest back.");
}

static char *next_step(const struct profile *profile, const struct unexplained_growth *growth)
{
    const struct memory_account *from = &growth->from, *to = &growth->to;
    if (growth->passed_heap_bytes)
        return memory_format(
            "meanwhile the heap swelled to %s. It has emptied since, but its pages are kept",
            figure_bytes(growth->passed_heap_bytes).text);
    if (to->is_snapshot &&
        to->other_bytes - from->other_bytes > to->major_heap_bytes - from->major_heap_bytes)
        return memory_format("no holder accounts for it. It is outside the heap: dead buffers that "
                             "await a major cycle, or malloc by C code, which heaptrack can trace");
    if (to->is_snapshot)
        return memory_format("no one holder accounts for it. It is garbage that awaits a major "
                             "cycle, or spread over many");
    const char *lack =
        profile->session.has_lines ? "samples cannot say why" : "totals cannot say why";
    return profile->session.is_attached
               ? memory_format("%s. To see who holds it: gcblame heap --pid %" PRIu64
                               " --duration 30",
                               lack, profile->processes[to->process].pid)
               : memory_format("%s. To see who holds it: gcblame heap -- PROGRAM", lack);
}

char *memory_growth_note(const struct analysis *analysis, const struct unexplained_growth *growth)
{
    if (!growth->exists)
        return NULL;
    const struct memory_account *from = &growth->from, *to = &growth->to;
    char *next = next_step(analysis->profile, growth);
    char *note = memory_format(
        "%s grew from %s to %s in the last %s, and %s.",
        growth->is_of_heap ? "The heap" : "Resident memory",
        figure_bytes(growth->is_of_heap ? from->major_heap_bytes : from->resident_bytes).text,
        figure_bytes(growth->is_of_heap ? to->major_heap_bytes : to->resident_bytes).text,
        figure_duration((double)to->at_ns - (double)from->at_ns).text, next);
    free(next);
    return note;
}
