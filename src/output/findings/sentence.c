#include "output/findings/sentence.h"

void sentence_place(FILE *out, const struct finding_place *place, const char *otherwise)
{
    fputs(place->function ? place->function : otherwise, out);
    if (place->function && place->file)
        fprintf(out, " (%s:%lu)", place->file, place->line);
}
