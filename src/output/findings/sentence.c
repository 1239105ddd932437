#include "output/findings/sentence.h"

#include <inttypes.h>

void sentence_place(FILE *out, const struct finding_place *place, const char *otherwise)
{
    fputs(place->function ? place->function : otherwise, out);
    if (place->function && place->file)
        fprintf(out, " (%s:%" PRIu64 ")", place->file, place->line);
}
