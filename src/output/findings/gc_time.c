#include "output/findings/gc_time.h"

#include "output/figure.h"

static void word(FILE *out, const struct finding *finding, const char *cause, const char *remedy)
{
    sentence_place(out, &finding->place, "The program");
    fprintf(out, " %s: %s of GC time.\n%s", cause, figure_percent(finding->gc_share).text, remedy);
}

void word_promotion(FILE *out, const struct finding *finding)
{
    word(out, finding, "keeps what it allocates", "Keep fewer blocks, or update them in place.");
}

void word_direct_major(FILE *out, const struct finding *finding)
{
    word(out, finding, "allocates large blocks straight in the major heap", "Reuse them.");
}

void word_off_heap_pressure(FILE *out, const struct finding *finding)
{
    word(out, finding, "speeds up the GC with memory outside the heap", "Reuse those buffers.");
}

void word_explicit(FILE *out, const struct finding *finding)
{
    word(out, finding, "asks for collections, as with Gc.full_major", "Call it less often.");
}
