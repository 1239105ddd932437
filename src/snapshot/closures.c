#include "snapshot/closures.h"

struct search {
    struct code *code;
    uint64_t function;
    struct value_origin found;
};

static enum call_kind call_at(void *context, uint64_t return_address)
{
    return code_call_kind(((struct search *)context)->code, return_address);
}

static uint64_t constant_at(void *context, uint64_t address)
{
    return subject_word(((struct search *)context)->code->subject, address);
}

static struct value_origin nothing_stored(void *context, uint64_t address)
{
    (void)context, (void)address;
    return (struct value_origin){0};
}

static void ignore_store(void *context, uint64_t address, struct value_origin origin)
{
    (void)context, (void)address, (void)origin;
}

static void fill(void *context, struct value_origin block, uint64_t constant)
{
    struct search *search = context;
    if (constant == search->function && call_at(search, block.return_address) == CALL_ALLOCATOR)
        search->found = block;
}

struct heap_place closure_place(struct code *code, uint64_t function)
{
    enum { LARGEST_UNIT_BYTES = 256 << 10 };
    struct heap_place place = code_function(code, function);
    if (!place.function || place.file)
        return place;
    struct loaded_file *mapped = address_space_file_at(code->subject->space, function);
    struct search search = {code, function, {0}};
    struct initialiser_reader reader = {mapped->bias, call_at, constant_at, nothing_stored,
                                        ignore_store, &search, fill};
    uint64_t reference = initialiser_find_reference(&mapped->file.code, function - mapped->bias,
                                                    LARGEST_UNIT_BYTES, &reader);
    const Elf64_Sym *maker = reference ? elf_file_function_around(&mapped->file, reference) : NULL;
    if (maker)
        initialiser_read(&mapped->file.code, maker->st_value, maker->st_size, &reader);
    struct heap_place made =
        code_outer_place(code, search.found.return_address, code_block_of(code, search.found));
    return made.file ? made : place;
}
