/* The functions of a stripped program that are not OCaml's, with what each refers to. */
#pragma once

#include "arch/surveying.h"
#include "symbols/elf_file.h"

struct surveyed {
    uint32_t address, size;
    struct code_use *uses; /* stb_ds array */
};

struct survey {
    const struct elf_file *file;
    struct surveyed *functions; /* stb_ds array, by rising address */
};

void survey_free(struct survey *survey);

/* The one that holds `address`, or NULL. */
const struct surveyed *survey_at(const struct survey *survey, uint64_t address);

/* The only one that refers to a C string that begins with `text`, or is it if `text` ends in '$'.
 * NULL if there is none, or several. */
const struct surveyed *survey_saying(const struct survey *survey, const char *text);
bool survey_says(const struct survey *survey, const struct code_use *use, const char *text);

/* Whether it is the address of a word that the program can write. */
bool survey_is_variable(const struct survey *survey, const struct code_use *use);

/* These take NULL for a function that does nothing. */
bool surveyed_uses(const struct surveyed *function, enum use_kind kind, int64_t value);
size_t surveyed_count(const struct surveyed *function, enum use_kind kind);

/* Collects candidates, and gives 0 unless they are all the same. */
struct only {
    int64_t value;
    bool is_ambiguous;
};

static inline void only_add(struct only *only, int64_t value)
{
    only->is_ambiguous |= only->value && only->value != value;
    only->value = value;
}

static inline int64_t only_get(struct only only)
{
    return only.is_ambiguous ? 0 : only.value;
}
