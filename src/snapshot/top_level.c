#include "snapshot/top_level.h"

#include "arch/initialisers.h"
#include "base/containers.h"
#include "runtime/block.h"
#include "runtime/names.h"

#include <string.h>

struct unit {
    char *key; /* what its symbols begin with */
    struct loaded_file *file;
    const Elf64_Sym *roots, *initialiser;
};

struct naming {
    struct top_level found;
    struct seeds *seeds;
    struct image *image;
    struct code *code;
    struct {
        uint64_t key; /* a slot of the unit at hand */
        struct value_origin value;
    } * origins;
};

static enum call_kind call_at(void *context, uint64_t return_address)
{
    return code_call_kind(((struct naming *)context)->code, return_address);
}

static uint64_t constant_at(void *context, uint64_t address)
{
    uint64_t word = 0;
    image_peek(((struct naming *)context)->image, address, &word, sizeof word);
    return word;
}

static struct value_origin stored_at(void *context, uint64_t address)
{
    struct naming *naming = context;
    return hmget(naming->origins, address);
}

static void store(void *context, uint64_t address, struct value_origin origin)
{
    struct naming *naming = context;
    hmput(naming->origins, address, origin);
}

static uint64_t *slots_with_pointers(struct naming *naming, const struct unit *unit)
{
    struct image *image = naming->image;
    uint64_t *slots = NULL;
    for (uint64_t at = unit->file->bias + unit->roots->st_value, block;
         (block = image_word(image, at)); at += sizeof at) {
        uint64_t count = header_words(image_word(image, block - sizeof block)) - 1;
        const uint64_t *fields = image_load(image, block, count, false);
        for (uint64_t i = 0; fields && i < count; i++) {
            if (fields[i] % sizeof *fields)
                continue;
            hmputs(naming->found.slots,
                   (__typeof__(*naming->found.slots)){block + i * sizeof block});
            if (fields[i] >= unit->file->bias + unit->file->file.loaded_end ||
                fields[i] < unit->file->start)
                arrput(slots, block + i * sizeof block);
        }
    }
    return slots;
}

static void add_unit(struct naming *naming, const struct unit *unit)
{
    char *name = name_of_symbol(elf_file_symbol_name(&unit->file->file, unit->initialiser));
    const char *module = graph_string(naming->code->graph, name);
    free(name);
    naming->found.uses_fibers |= strcmp(module, EFFECT_MODULE) == 0;
    uint64_t *slots = slots_with_pointers(naming, unit);
    if (slots)
        initialiser_read(&unit->file->file.code, unit->initialiser->st_value,
                         unit->initialiser->st_size,
                         &(struct initialiser_reader){unit->file->bias, call_at, constant_at,
                                                      stored_at, store, naming, NULL});
    arreach (slot, slots) {
        struct value_origin origin = hmget(naming->origins, *slot);
        unsigned block = code_block_of(naming->code, origin);
        struct heap_root root = {HOLDER_GLOBAL, module,
                                 .place =
                                     code_outer_place(naming->code, origin.return_address, block)};
        if (root.place.function == module) /* which is no name of the value's */
            root.place.function = NULL;
        /* The values of one line are one root: flambda keeps its intermediate ones too. */
        uint64_t number = root.place.line ? 0 : origin.return_address << 8 | block;
        struct seed *seed = seeds_find(naming->seeds, root, number);
        arrput(seed->values, image_word(naming->image, *slot));
    }
    arrfree(slots);
    hmfree(naming->origins);
}

/* NULL unless the symbol is a unit's, and ends so. */
static struct unit *unit_with(struct unit **units, const char *symbol, const char *suffix)
{
    size_t length = strlen(symbol), suffix_length = strlen(suffix);
    if (length <= suffix_length || strcmp(symbol + length - suffix_length, suffix) != 0 ||
        !name_is_ocaml_code(symbol))
        return NULL;
    char *prefix = memory_format("%.*s", (int)(length - suffix_length), symbol);
    if (shgeti(*units, prefix) < 0)
        shputs(*units, (struct unit){.key = prefix});
    struct unit *unit = shgetp(*units, prefix);
    free(prefix);
    return unit;
}

static int by_address(const void *left, const void *right)
{
    uint64_t a = ((const struct unit *)left)->roots->st_value,
             b = ((const struct unit *)right)->roots->st_value;
    return (a > b) - (a < b);
}

static void add_file(struct naming *naming, struct loaded_file *mapped)
{
    struct unit *units = NULL, *whole = NULL, *unit;
    sh_new_arena(units);
    for (size_t i = 0; i < mapped->file.symbol_count; i++) {
        const Elf64_Sym *symbol = &mapped->file.symbols[i];
        const char *name =
            symbol->st_shndx == SHN_UNDEF ? "" : elf_file_symbol_name(&mapped->file, symbol);
        if ((unit = unit_with(&units, name, UNIT_ROOTS_SUFFIX)))
            unit->roots = symbol;
        else if ((unit = unit_with(&units, name, UNIT_INITIALISER_SUFFIX)))
            unit->initialiser = symbol;
    }
    for (ptrdiff_t i = 0; i < shlen(units); i++) {
        units[i].file = mapped;
        if (units[i].roots && units[i].initialiser)
            arrput(whole, units[i]);
    }
    arrsort(whole, by_address);
    arreach (each, whole)
        add_unit(naming, each);
    arrfree(whole);
    shfree(units);
}

struct top_level top_level_add(struct seeds *seeds, struct image *image, struct code *code)
{
    struct naming naming = {.seeds = seeds, .image = image, .code = code};
    arreach (mapped, code->subject->space->files)
        add_file(&naming, mapped);
    return naming.found;
}
