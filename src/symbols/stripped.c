#include "symbols/stripped.h"

#include "arch/tracing.h"
#include "base/containers.h"
#include "base/macros.h"
#include "runtime/frametable.h"
#include "runtime/names.h"
#include "symbols/functions.h"
#include "symbols/runtime_search.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { WORD = sizeof(uint64_t) };

/* What the frame tables say. */
struct tables {
    const struct elf_file *file;
    struct span data;
    uint64_t list, entry_from_c;
    uint64_t code_start, code_end; /* of OCaml's own code, as far as it has descriptors */
    uint64_t *allocations;         /* stb_ds array: some of their return addresses */
};

static bool file_holds(const struct elf_file *file, const char *text)
{
    size_t size;
    const char *bytes = elf_rawfile(file->elf, &size);
    return bytes && memmem(bytes, size, text, strlen(text));
}

bool stripped_is_ocaml(struct elf_file *file)
{
    return file->is_static && !elf_file_find(file, RUNTIME_ANY_MARKER).address &&
           file_holds(file, "Calling finalisation functions") && file_holds(file, "OCAMLRUNPARAM");
}

bool stripped_is_packed(int descriptor)
{
    char head[512];
    return pread(descriptor, head, sizeof head, 0) == sizeof head &&
           memcmp(head, ELFMAG, SELFMAG) == 0 && memmem(head, sizeof head, "UPX!", 4);
}

static uint64_t word_at(const struct span *data, uint64_t address)
{
    uint64_t word = 0;
    const uint8_t *bytes = span_at(data, address, WORD);
    if (bytes)
        memcpy(&word, bytes, WORD);
    return word;
}

/* Notes what a table says, if it is one. */
static bool read_table(struct tables *tables, uint64_t table)
{
    enum { ALLOCATIONS_KEPT = 64 };
    uint64_t count, at;
    if (!frametable_open(&tables->data, table, &count, &at))
        return false;
    for (struct descriptor descriptor; count > 0; count--, at = descriptor.next) {
        if (!descriptor_read(&tables->data, at, &descriptor) ||
            !span_at(&tables->file->code, descriptor.return_address, 0))
            return false;
        if (descriptor.is_boundary)
            continue;
        tables->code_start = MIN(tables->code_start, descriptor.return_address);
        tables->code_end = MAX(tables->code_end, descriptor.return_address);
        if (descriptor.block_count && arrlen(tables->allocations) < ALLOCATIONS_KEPT)
            arrput(tables->allocations, descriptor.return_address);
    }
    return true;
}

/* The list begins with the table of the start-up code, and then the runtime's own, whose first
 * descriptor is the entry from C. */
static bool find_tables(struct tables *tables)
{
    const struct span *data = &tables->data;
    struct only list = {0};
    for (uint64_t at = roundup(data->address, WORD); span_at(data, at, WORD); at += WORD) {
        uint64_t table = word_at(data, at + WORD), count = word_at(data, table);
        if ((count == 1 || count == 2) &&
            (uint32_t)word_at(data, table + 2 * (uint64_t)WORD) == FRAME_BOUNDARY &&
            span_at(&tables->file->code, word_at(data, table + WORD), 1) &&
            span_at(data, word_at(data, at), WORD))
            only_add(&list, (int64_t)at);
    }
    tables->list = (uint64_t)only_get(list);
    tables->entry_from_c = word_at(data, word_at(data, tables->list + WORD) + WORD);
    tables->code_start = UINT64_MAX;
    for (uint64_t at = tables->list; at && word_at(data, at); at += WORD)
        if (!read_table(tables, word_at(data, at)))
            return false;
    return tables->list && tables->allocations;
}

static bool is_ocaml_code(const struct tables *tables, const struct unwound_function *function)
{
    return function->address + function->size >= tables->code_start &&
           function->address < tables->code_end;
}

/* An allocation calls caml_call_gc, or a small routine that jumps there. */
static uint64_t find_call_gc(const struct tables *tables, const struct survey *survey)
{
    enum { LONGEST_CALL_BYTES = 5, SHORTEST_CALL_GC_BYTES = 100 };
    struct only routine = {0};
    arreach (end, tables->allocations) {
        struct code_use *uses = function_list_uses(
            &tables->file->code, (uint32_t)(*end - LONGEST_CALL_BYTES), LONGEST_CALL_BYTES);
        const struct surveyed *called = uses ? survey_at(survey, (uint64_t)uses->value) : NULL;
        for (size_t i = 0;
             called && called->size < SHORTEST_CALL_GC_BYTES && i < arrlenu(called->uses); i++)
            if (called->uses[i].kind == USE_CALL) {
                called = survey_at(survey, (uint64_t)called->uses[i].value);
                break;
            }
        if (called)
            only_add(&routine, called->address);
        arrfree(uses);
    }
    return (uint64_t)only_get(routine);
}

/* Sys.ocaml_version is a constant of the standard library, with a string's header. */
static bool names_version(const struct span *data, const char *version)
{
    enum { TAG_STRING = 252 };
    size_t length = strlen(version);
    for (uint64_t at = roundup(data->address, WORD); span_at(data, at, 2 * (size_t)WORD);
         at += WORD) {
        const uint8_t *header = span_at(data, at, WORD), *text = header + WORD;
        if (*header == TAG_STRING && memcmp(text, version, length) == 0 && text[length] == '.' &&
            isdigit(text[length + 1]))
            return true;
    }
    return false;
}

/* A program may name other versions too, so the code has to agree. */
static const char *search_each_version(struct runtime_search *out, const struct tables *tables)
{
    const struct runtime_search start = *out;
    const char *missing = "its version";
    for (size_t row = 0; row < runtime_layout_count; row++) {
        struct runtime_search search = start;
        search.layout = &runtime_layouts[row];
        if (!names_version(&tables->data, search.layout->version))
            continue;
        const char *failure = runtime_search(&search);
        if (!failure && out->layout)
            return "its version";
        if (!failure)
            *out = search;
        else
            missing = failure;
    }
    return out->layout ? NULL : missing;
}

struct symbol_table {
    Elf64_Sym *symbols;
    char *names;
};

static void add_symbol(struct symbol_table *table, const char *name, unsigned type, uint64_t value,
                       uint64_t size)
{
    arrput(table->symbols,
           ((Elf64_Sym){(uint32_t)arrlenu(table->names), ELF64_ST_INFO(STB_GLOBAL, type),
                        .st_shndx = SHN_ABS, value, size}));
    memcpy(arraddnptr(table->names, strlen(name) + 1), name, strlen(name) + 1);
}

static void give_symbols(struct elf_file *file, const struct runtime_search *search,
                         const struct tables *tables, const struct unwound_function *functions)
{
    struct symbol_table table = {0};
    arreach (function, functions) {
        char name[64];
        snprintf(name, sizeof name, NAME_OF_UNNAMED_FUNCTION " at %#x)", function->address);
        if (is_ocaml_code(tables, function))
            add_symbol(&table, name, STT_FUNC, function->address, function->size);
    }
    for (int symbol = 0; symbol < SYMBOL_COUNT; symbol++) {
        const struct surveyed *function = survey_at(search->survey, search->found[symbol]);
        if (search->found[symbol])
            add_symbol(&table, runtime_symbol_name(symbol, 0), function ? STT_FUNC : STT_OBJECT,
                       search->found[symbol], function ? function->size : WORD);
    }
    add_symbol(&table, RUNTIME_FRAME_TABLES, STT_OBJECT, tables->list, 0);
    add_symbol(&table, RUNTIME_NATIVE_MARKER, STT_NOTYPE, search->call_gc, 0);
    add_symbol(&table, RUNTIME_ANY_MARKER, STT_NOTYPE, search->call_gc, 0); /* as a marker alone */
    const Elf64_Phdr *locals = elf_file_segment(file, PT_TLS);
    if (search->state_offset && locals)
        add_symbol(&table, RUNTIME_THREAD_STATE, STT_TLS,
                   (uint64_t)(search->state_offset - thread_locals_offset(locals)), WORD);
    elf_file_replace_symbols(file, table.symbols, arrlenu(table.symbols), table.names,
                             arrlenu(table.names));
    arrfree(table.symbols);
    arrfree(table.names);
}

void stripped_recover(struct elf_file *file)
{
    if (!stripped_is_ocaml(file))
        return;
    struct tables tables = {file, elf_file_load_data(file), .list = 0};
    struct unwound_function *functions = functions_list(file);
    struct survey survey = {file, NULL};
    const char *missing = !ARCH_COUNTS_SITES      ? "on " ARCH_NAME " any of its runtime"
                          : !find_tables(&tables) ? "its frame tables"
                          : !functions            ? "its unwind tables"
                                                  : NULL;
    arreach (function, functions)
        if (!missing && !is_ocaml_code(&tables, function))
            arrput(survey.functions,
                   ((struct surveyed){
                       function->address, function->size,
                       function_list_uses(&file->code, function->address, function->size)}));
    struct runtime_search search = {&survey,
                                    .call_gc = missing ? 0 : find_call_gc(&tables, &survey),
                                    .entry_from_c = tables.entry_from_c};
    if (!missing && !(missing = search_each_version(&search, &tables)))
        give_symbols(file, &search, &tables, functions);
    file->recovery = (struct recovery){missing ? NULL : search.layout, missing};
    survey_free(&survey);
    arrfree(functions);
    arrfree(tables.allocations);
    free((void *)tables.data.bytes);
}
