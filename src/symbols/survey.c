#include "symbols/survey.h"

#include "base/containers.h"

#include <string.h>

void survey_free(struct survey *survey)
{
    arreach (function, survey->functions)
        arrfree(function->uses);
    arrfree(survey->functions);
}

const struct surveyed *survey_at(const struct survey *survey, uint64_t address)
{
    for (size_t low = 0, high = arrlenu(survey->functions); low < high;) {
        const struct surveyed *middle = &survey->functions[(low + high) / 2];
        if (address < middle->address)
            high = (low + high) / 2;
        else if (address - middle->address >= middle->size)
            low = (low + high) / 2 + 1;
        else
            return middle;
    }
    return NULL;
}

bool survey_says(const struct survey *survey, const struct code_use *use, const char *text)
{
    size_t length = strcspn(text, "$");
    const char *found = use->kind == USE_NUMBER
                            ? elf_file_bytes_at(survey->file, (uint64_t)use->value, length + 1)
                            : NULL;
    return found && memcmp(found, text, length) == 0 && (!text[length] || !found[length]);
}

const struct surveyed *survey_saying(const struct survey *survey, const char *text)
{
    struct only found = {0};
    arreach (function, survey->functions)
        arreach (use, function->uses)
            if (survey_says(survey, use, text))
                only_add(&found, function->address);
    return survey_at(survey, (uint64_t)only_get(found));
}

bool survey_is_variable(const struct survey *survey, const struct code_use *use)
{
    const Elf64_Phdr *data = elf_file_data_segment(survey->file);
    return use->kind == USE_NUMBER && use->value % (int64_t)sizeof(uint64_t) == 0 &&
           (uint64_t)use->value >= data->p_vaddr &&
           (uint64_t)use->value + sizeof(uint64_t) <= survey->file->loaded_end;
}

bool surveyed_uses(const struct surveyed *function, enum use_kind kind, int64_t value)
{
    for (size_t i = 0; function && i < arrlenu(function->uses); i++)
        if (function->uses[i].kind == kind && function->uses[i].value == value)
            return true;
    return false;
}

size_t surveyed_count(const struct surveyed *function, enum use_kind kind)
{
    size_t count = 0;
    for (size_t i = 0; function && i < arrlenu(function->uses); i++)
        count += function->uses[i].kind == kind;
    return count;
}
