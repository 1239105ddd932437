#include "tune/setting.h"

#include <stdio.h>
#include <string.h>

static const struct {
    char letter;
    const char *field;
} knobs[KNOB_COUNT] = {
    [KNOB_MINOR_HEAP] = {'s', "minor_heap_size"},
    [KNOB_SPACE_OVERHEAD] = {'o', "space_overhead"},
    [KNOB_MAX_OVERHEAD] = {'O', "max_overhead"},
    [KNOB_POLICY] = {'a', "allocation_policy"},
    [KNOB_HEAP_INCREMENT] = {'i', "major_heap_increment"},
    [KNOB_CUSTOM_MAJOR] = {'M', "custom_major_ratio"},
    [KNOB_CUSTOM_MINOR] = {'m', "custom_minor_ratio"},
    [KNOB_CUSTOM_MINOR_MAX] = {'n', "custom_minor_max_size"},
};

char knob_letter(enum knob knob)
{
    return knobs[knob].letter;
}

const char *knob_field(enum knob knob)
{
    return knobs[knob].field;
}

struct setting setting_empty(void)
{
    struct setting setting;
    for (int knob = 0; knob < KNOB_COUNT; knob++)
        setting.values[knob] = PARAMETER_ABSENT;
    return setting;
}

struct setting setting_from_parameters(const struct gc_parameters *parameters)
{
    return (struct setting){{
        [KNOB_MINOR_HEAP] = parameters->minor_heap_words,
        [KNOB_SPACE_OVERHEAD] = parameters->space_overhead,
        [KNOB_MAX_OVERHEAD] = parameters->max_overhead,
        [KNOB_POLICY] = parameters->allocation_policy,
        [KNOB_HEAP_INCREMENT] = parameters->heap_increment,
        [KNOB_CUSTOM_MAJOR] = parameters->custom_major_ratio,
        [KNOB_CUSTOM_MINOR] = parameters->custom_minor_ratio,
        [KNOB_CUSTOM_MINOR_MAX] = parameters->custom_minor_max_bytes,
    }};
}

bool setting_equals(const struct setting *one, const struct setting *other)
{
    return memcmp(one->values, other->values, sizeof one->values) == 0;
}

bool setting_is_empty(const struct setting *setting)
{
    struct setting empty = setting_empty();
    return setting_equals(setting, &empty);
}

static bool sets_letter(const struct setting *setting, char letter)
{
    for (int knob = 0; knob < KNOB_COUNT; knob++)
        if (knobs[knob].letter == letter)
            return setting->values[knob] != PARAMETER_ABSENT;
    return false;
}

/* The runtime's k and M are powers of two. */
static void print_value(FILE *out, uint64_t value)
{
    if (value && value % (1 << 20) == 0)
        fprintf(out, "%luM", value >> 20);
    else if (value && value % (1 << 10) == 0)
        fprintf(out, "%luk", value >> 10);
    else
        fprintf(out, "%lu", value);
}

char *setting_to_variable(const struct setting *setting, const char *own)
{
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    /* Empty items go: up to OCaml 4.11, one makes the runtime skip the item after it. */
    for (const char *item = own; item && *item;) {
        size_t length = strcspn(item, ",");
        if (length && !sets_letter(setting, *item))
            fprintf(out, "%s%.*s", ftell(out) ? "," : "", (int)length, item);
        item += length + (item[length] == ',');
    }
    for (int knob = 0; knob < KNOB_COUNT; knob++) {
        if (setting->values[knob] == PARAMETER_ABSENT)
            continue;
        fprintf(out, "%s%c=", ftell(out) ? "," : "", knobs[knob].letter);
        print_value(out, setting->values[knob]);
    }
    fclose(out);
    return text;
}

char *setting_to_ocaml(const struct setting *setting)
{
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    const char *lead = "Gc.set { (Gc.get ()) with Gc.";
    for (int knob = 0; knob < KNOB_COUNT; knob++) {
        if (setting->values[knob] == PARAMETER_ABSENT)
            continue;
        fprintf(out, "%s%s = %lu", lead, knobs[knob].field, setting->values[knob]);
        lead = "; ";
    }
    fputs(" }", out);
    fclose(out);
    return text;
}
