/* What the code of a process says of addresses in it: frames, and places in source. */
#pragma once

#include "arch/initialisers.h"
#include "heap/graph.h"
#include "snapshot/subject.h"
#include "symbols/ocaml_code.h"

struct code_frame {
    struct descriptor descriptor;
    struct heap_place place; /* the innermost that is not in the standard library, if any is */
    const char *module;
    bool is_library;
};

struct code {
    const struct subject *subject;
    struct heap_graph *graph; /* keeps the strings */
    struct ocaml_code *files; /* as in the subject's space; each is read at first use */
    struct {
        uint64_t key;
        struct code_frame *value;
    } * frames;
};

void code_open(struct code *out, const struct subject *subject, struct heap_graph *graph);
void code_close(struct code *code);

/* False if no descriptor has this return address. */
bool code_descriptor(struct code *code, uint64_t return_address, struct descriptor *out);

/* NULL likewise. Lasts as `code` does. */
const struct code_frame *code_frame(struct code *code, uint64_t return_address);

/* Of a call, or of one block of an allocation, in the function that it was inlined into. */
struct heap_place code_outer_place(struct code *code, uint64_t return_address, unsigned block);

enum call_kind code_call_kind(struct code *code, uint64_t return_address);

/* Which block of its allocation a value is. */
unsigned code_block_of(struct code *code, struct value_origin origin);

/* The exported function that holds the address, or NULL. */
const char *code_symbol(const struct code *code, uint64_t address);

/* The function that begins there, and its first line that calls or allocates. */
struct heap_place code_function(struct code *code, uint64_t address);

/* The return address at which every fiber begins. */
uint64_t code_fiber_base(struct code *code);

/* The module that a function is in, or NULL. */
const char *code_module_of(struct code *code, const char *function);
