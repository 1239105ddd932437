#include "snapshot/code.h"

#include "base/containers.h"
#include "runtime/names.h"

#include <ctype.h>
#include <string.h>

void code_open(struct code *out, const struct subject *subject, struct heap_graph *graph)
{
    *out = (struct code){
        subject, graph, .files = memory_zeroed(arrlenu(subject->space->files), sizeof *out->files)};
}

void code_close(struct code *code)
{
    for (size_t i = 0; i < arrlenu(code->subject->space->files); i++)
        ocaml_code_free(&code->files[i]);
    for (ptrdiff_t i = 0; i < hmlen(code->frames); i++)
        free(code->frames[i].value);
    hmfree(code->frames);
    free(code->files);
}

/* The last descriptor at or before some address. */
struct found {
    const struct ocaml_code *file;
    const struct addressed *entry; /* or NULL */
    uint64_t linked;               /* that address */
};

static struct found find(struct code *code, uint64_t address)
{
    struct loaded_file *mapped = address_space_file_at(code->subject->space, address);
    if (!mapped || mapped->descriptor < 0)
        return (struct found){0};
    struct ocaml_code *file = &code->files[mapped - code->subject->space->files];
    if (!file->file &&
        !ocaml_code_load(file, &mapped->file, code->subject->layout->has_wide_locations,
                         &(struct error){0}))
        file->file = &mapped->file; /* it has no descriptors, and is not read again */
    uint64_t linked = address - mapped->bias;
    return (struct found){
        file, address_order_find(file->descriptors, arrlenu(file->descriptors), linked), linked};
}

static size_t position_of(struct found found)
{
    return (size_t)(found.entry - found.file->descriptors);
}

bool code_descriptor(struct code *code, uint64_t return_address, struct descriptor *out)
{
    struct found found = find(code, return_address);
    if (!found.entry || found.entry->address != found.linked)
        return false;
    ocaml_code_descriptor(found.file, position_of(found), out);
    return true;
}

/* Takes over `text`. */
static const char *keep(struct code *code, char *text)
{
    const char *kept = graph_string(code->graph, text);
    free(text);
    return kept;
}

static struct heap_place place_of(struct code *code, const struct source_place *place)
{
    return (struct heap_place){keep(code, source_place_function(place)),
                               graph_string(code->graph, place->file), place->line};
}

static bool is_library(const struct source_place *place, const char *function)
{
    return place->is_glue || place->is_partial_application || strncmp(function, "Stdlib", 6) == 0 ||
           strncmp(function, "Camlinternal", 12) == 0 || strncmp(function, "Thread.", 7) == 0 ||
           strncmp(function, "Unix.", 5) == 0;
}

const struct code_frame *code_frame(struct code *code, uint64_t return_address)
{
    struct code_frame *frame = hmget(code->frames, return_address);
    struct descriptor descriptor;
    if (frame || !code_descriptor(code, return_address, &descriptor))
        return frame;
    frame = memory_zeroed(1, sizeof *frame);
    *frame = (struct code_frame){descriptor, .is_library = true};
    hmput(code->frames, return_address, frame);

    struct found found = find(code, return_address);
    struct source_place places[MAX_INLINED_FRAMES];
    size_t count =
        descriptor.is_boundary ? 0 : ocaml_code_places(found.file, position_of(found), 0, places);
    for (size_t i = 0; i < count && frame->is_library; i++) {
        frame->place = place_of(code, &places[i]);
        frame->is_library = is_library(&places[i], frame->place.function);
    }
    frame->module = code_module_of(code, frame->place.function);
    return frame;
}

static struct source_place outer_place(const struct ocaml_code *file, size_t position,
                                       unsigned block)
{
    struct source_place places[MAX_INLINED_FRAMES];
    return places[ocaml_code_places(file, position, block, places) - 1];
}

struct heap_place code_outer_place(struct code *code, uint64_t return_address, unsigned block)
{
    struct found found = find(code, return_address);
    if (!found.entry)
        return (struct heap_place){0};
    struct source_place place = outer_place(found.file, position_of(found), block);
    return place.file ? place_of(code, &place) : (struct heap_place){0};
}

enum call_kind code_call_kind(struct code *code, uint64_t return_address)
{
    struct descriptor descriptor;
    if (!code_descriptor(code, return_address, &descriptor))
        return CALL_WITHOUT_DESCRIPTOR;
    return descriptor.block_count ? CALL_ALLOCATOR : CALL_FUNCTION;
}

unsigned code_block_of(struct code *code, struct value_origin origin)
{
    struct descriptor descriptor;
    unsigned block = 0;
    if (code_descriptor(code, origin.return_address, &descriptor))
        for (int64_t end = 0; block + 1 < descriptor.block_count; block++)
            if ((end += descriptor_block_words(&descriptor, block) * (int64_t)sizeof end) >=
                origin.offset_bytes)
                break;
    return block;
}

const char *code_symbol(const struct code *code, uint64_t address)
{
    struct loaded_file *mapped = address_space_file_at(code->subject->space, address);
    return mapped && mapped->descriptor >= 0
               ? elf_file_function_at(&mapped->file, address - mapped->bias)
               : NULL;
}

struct heap_place code_function(struct code *code, uint64_t address)
{
    const char *symbol = code_symbol(code, address);
    if (!symbol)
        return (struct heap_place){0};
    struct found found = find(code, address);
    struct source_place first = {.spelling = symbol};
    for (size_t at = found.entry ? position_of(found) + 1 : 0;
         at < arrlenu(found.file->descriptors) &&
         elf_file_function_at(found.file->file, found.file->descriptors[at].address - 1) == symbol;
         at++) {
        struct source_place place = outer_place(found.file, at, 0);
        if (place.file && (!first.file || place.line < first.line))
            first = place;
    }
    return place_of(code, &first);
}

uint64_t code_fiber_base(struct code *code)
{
    struct found found = find(code, subject_symbol(code->subject, SYMBOL_START_PROGRAM));
    return found.file && found.file->fiber_base ? code->subject->file->bias + found.file->fiber_base
                                                : 0;
}

const char *code_module_of(struct code *code, const char *function)
{
    const char *end = function;
    for (const char *part = function; part && isupper((unsigned char)*part);
         part = *end ? end + 1 : end)
        end = strchrnul(part, '.');
    return end == function ? NULL
                           : keep(code, memory_format("%.*s", (int)(end - function), function));
}
