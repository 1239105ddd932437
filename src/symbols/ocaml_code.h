/* The OCaml code in one executable or plugin: its frame descriptors, and their places in source. */
#pragma once

#include "runtime/frametable.h"
#include "symbols/lazy_data.h"

enum { OCAML_CODE_MAX_DESCRIPTORS = 1 << 23, MAX_INLINED_FRAMES = 64 };

struct ocaml_code {
    struct elf_file *file; /* not owned */
    bool has_wide_locations;
    struct span data;
    struct lazy_data *lazy;        /* that `data` is read by, or NULL */
    struct addressed *descriptors; /* stb_ds array: by return address, each one's own address */
    uint64_t fiber_base;           /* 5.x: the return address at which every fiber begins */
};

bool ocaml_code_load(struct ocaml_code *out, struct elf_file *file, bool has_wide_locations,
                     struct error *err);

/* Lists no descriptors: they can only be found by their own addresses. */
void ocaml_code_open(struct ocaml_code *out, struct elf_file *file, int descriptor,
                     bool has_wide_locations);

void ocaml_code_free(struct ocaml_code *code);

void ocaml_code_descriptor(const struct ocaml_code *code, size_t position, struct descriptor *out);

struct source_place {
    const char *spelling; /* of its function, for source_place_function; lasts as the code does */
    const char *file;     /* NULL without debugging information */
    uint32_t line, column;
    bool has_scope;                       /* the spelling is a scope path, not a symbol */
    bool is_partial_application, is_glue; /* see runtime/names.h */
};

/* Its name as in source. The caller frees it. */
char *source_place_function(const struct source_place *place);

/* Where a block of a descriptor is allocated, or its call made, and then each call that this was
 * inlined into. Returns how many: at least 1. */
size_t ocaml_code_places(const struct ocaml_code *code, size_t position, unsigned block,
                         struct source_place out[MAX_INLINED_FRAMES]);

/* The same by the descriptor's own address, which may be anything. Returns 0 if it has no such
 * block. */
size_t ocaml_code_places_at(const struct ocaml_code *code, uint64_t address, unsigned block,
                            struct source_place out[MAX_INLINED_FRAMES]);
