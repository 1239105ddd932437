#include "symbols/ocaml_code.h"

#include "base/containers.h"
#include "runtime/names.h"
#include "runtime/symbols.h"

#include <string.h>

static bool read_table(struct ocaml_code *code, uint64_t table, struct error *err)
{
    uint64_t count, address;
    if (!frametable_open(&code->data, table, &count, &address))
        return error_set(err, "its frame table at %#lx is damaged", table);
    if (count > OCAML_CODE_MAX_DESCRIPTORS - arrlenu(code->descriptors))
        return error_set(err, "it has over the limit of %d calls and allocation points",
                         OCAML_CODE_MAX_DESCRIPTORS);
    for (uint64_t i = 0; i < count; i++) {
        struct descriptor descriptor;
        if (!descriptor_read(&code->data, address, &descriptor) ||
            descriptor.return_address - code->file->code.address > code->file->code.size)
            return error_set(err, "its frame table at %#lx is damaged, or of an unknown form",
                             table);
        /* The runtime's own table has the entry from C, and then the base of a fiber. */
        if (descriptor.is_boundary && i == 1)
            code->fiber_base = descriptor.return_address;
        arrput(code->descriptors,
               ((struct addressed){(uint32_t)descriptor.return_address, (uint32_t)address}));
        address = descriptor.next;
    }
    return true;
}

/* The runtime's own list has every table of a program, whatever its name and even if it is not
 * exported. A plugin has no list, and in a library the loader fills it in. */
static struct addressed *find_tables(const struct ocaml_code *code)
{
    struct addressed *tables = NULL;
    struct elf_file *file = code->file;
    for (size_t i = 0; i < file->symbol_count; i++) {
        const Elf64_Sym *symbol = &file->symbols[i];
        if (symbol->st_shndx != SHN_UNDEF && ELF64_ST_TYPE(symbol->st_info) != STT_FUNC &&
            frametable_has_name(elf_file_symbol_name(file, symbol)))
            arrput(tables, (struct addressed){.address = (uint32_t)symbol->st_value});
    }
    uint64_t entry = elf_file_find(file, RUNTIME_FRAME_TABLES).address, table;
    for (const uint8_t *bytes; entry && (bytes = span_at(&code->data, entry, sizeof table));
         entry += sizeof table) {
        memcpy(&table, bytes, sizeof table);
        if (!table)
            break;
        if (span_at(&code->data, table, sizeof table))
            arrput(tables, (struct addressed){.address = (uint32_t)table});
    }
    address_order_sort(tables, arrlenu(tables));
    return tables;
}

bool ocaml_code_load(struct ocaml_code *out, struct elf_file *file, bool has_wide_locations,
                     struct error *err)
{
    *out = (struct ocaml_code){
        .file = file, .has_wide_locations = has_wide_locations, .data = elf_file_load_data(file)};
    struct addressed *tables = find_tables(out);
    bool ok = tables || error_set(err, "it exports no frame table");
    arreach (table, tables)
        ok = ok && ((table > tables && table[-1].address == table->address) ||
                    read_table(out, table->address, err));
    arrfree(tables);
    if (ok)
        address_order_sort(out->descriptors, arrlenu(out->descriptors));
    else
        ocaml_code_free(out);
    return ok;
}

void ocaml_code_open(struct ocaml_code *out, struct elf_file *file, int descriptor,
                     bool has_wide_locations)
{
    struct lazy_data *lazy = lazy_data_open(file, descriptor);
    *out = (struct ocaml_code){.file = file,
                               .has_wide_locations = has_wide_locations,
                               .data = lazy ? lazy->span : elf_file_load_data(file),
                               .lazy = lazy};
}

void ocaml_code_free(struct ocaml_code *code)
{
    if (code->lazy)
        lazy_data_close(code->lazy);
    else
        free((void *)code->data.bytes);
    arrfree(code->descriptors);
    *code = (struct ocaml_code){0};
}

void ocaml_code_descriptor(const struct ocaml_code *code, size_t position, struct descriptor *out)
{
    descriptor_read(&code->data, code->descriptors[position].item, out);
}

static struct source_place place_of_function(const struct ocaml_code *code, uint64_t return_address)
{
    const char *symbol = elf_file_function_at(code->file, return_address - 1);
    if (!symbol)
        return (struct source_place){.spelling = NAME_OF_UNNAMED_FUNCTION ")"};
    if (name_is_partial_application(symbol))
        return (struct source_place){.spelling = "(partial application)",
                                     .is_partial_application = true};
    return (struct source_place){.spelling = symbol, .is_glue = name_is_glue(symbol)};
}

size_t ocaml_code_places(const struct ocaml_code *code, size_t position, unsigned block,
                         struct source_place out[MAX_INLINED_FRAMES])
{
    return ocaml_code_places_at(code, code->descriptors[position].item, block, out);
}

size_t ocaml_code_places_at(const struct ocaml_code *code, uint64_t address, unsigned block,
                            struct source_place out[MAX_INLINED_FRAMES])
{
    struct descriptor descriptor;
    if (!descriptor_read(&code->data, address, &descriptor))
        return 0;
    if (!descriptor.return_address) { /* see struct lazy_data */
        *out = place_of_function(code, 0);
        return block <= UINT8_MAX;
    }
    if (block > 0 && block >= descriptor.block_count)
        return 0;
    struct location locations[MAX_INLINED_FRAMES];
    size_t located = descriptor_locations(&code->data, &descriptor, block, code->has_wide_locations,
                                          locations, MAX_INLINED_FRAMES);
    size_t count = 0;
    for (const struct location *at = locations; at < locations + located; at++) {
        if (!*at->file || strcmp(at->file, "_none_") == 0)
            continue;
        bool has_scope = *at->function && *at->function != '?' && *at->function != '<';
        out[count++] = (struct source_place){
            .spelling = has_scope ? at->function
                                  : place_of_function(code, descriptor.return_address).spelling,
            .has_scope = has_scope,
            .file = at->file,
            .line = at->line,
            .column = at->column,
        };
    }
    if (count == 0)
        out[count++] = place_of_function(code, descriptor.return_address);
    return count;
}

char *source_place_function(const struct source_place *place)
{
    return place->has_scope ? name_of_scope(place->spelling) : name_of_symbol(place->spelling);
}
