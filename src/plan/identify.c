#include "plan/identify.h"

#include "arch/planning.h"
#include "runtime/layout.h"
#include "runtime/symbols.h"

#include <assert.h>
#include <string.h>

static_assert((int)SYMBOL_COUNT <= (int)PLAN_MAX_SYMBOLS, "a plan holds every symbol");

static bool uses_offset(struct elf_file *file, const char *function, uint16_t offset)
{
    struct elf_symbol symbol = elf_file_find(file, function);
    return function_uses_offset(&file->code, (uint32_t)symbol.address, symbol.size, offset);
}

/* Markers cannot tell a newer runtime, or a fork of one, from the last known. Its own code can:
 * these functions must read the fields where the row has them. */
static bool code_agrees(struct elf_file *file, const struct runtime_layout *layout, bool is_native)
{
    const struct state_offsets *state = &layout->state;
    const char *minor_words = runtime_symbol_name(SYMBOL_MINOR_WORDS, 0);
    const char *c_call = runtime_symbol_name(SYMBOL_C_CALL, 0);
    bool agrees = uses_offset(file, minor_words, state->minor_words) &&
                  uses_offset(file, minor_words, state->young_end) &&
                  uses_offset(file, RUNTIME_COUNTERS_FUNCTION, state->promoted_words) &&
                  uses_offset(file, RUNTIME_COUNTERS_FUNCTION, state->major_words) &&
                  uses_offset(file, RUNTIME_WRITE_BARRIER, state->remembered_set);
    if (state->memprof_trigger &&
        !uses_offset(file, runtime_symbol_name(SYMBOL_RENEW_TRIGGER, 1), state->memprof_trigger))
        return false;
    if (layout->has_fibers)
        return agrees && uses_offset(file, RUNTIME_COUNTERS_FUNCTION, state->allocated_words) &&
               (!is_native || uses_offset(file, c_call, state->current_stack));
    return agrees && (!is_native || (uses_offset(file, c_call, state->bottom_of_stack) &&
                                     uses_offset(file, c_call, state->last_return_address)));
}

static bool choose_layout(struct elf_file *file, struct plan_runtime *out, struct error *err)
{
    if (elf_file_find(file, RUNTIME_OXCAML_MARKER).address)
        return error_set(err, "its runtime is unknown: it is OxCaml's; rebuild it with OCaml");
    const struct runtime_layout *marked = NULL;
    for (size_t row = 0; row < runtime_layout_count; row++) {
        const struct runtime_layout *layout = &runtime_layouts[row];
        if (marked ? strcmp(marked->marker, layout->marker) != 0
                   : !elf_file_find(file, layout->marker).address)
            continue;
        marked = layout;
        out->layout = (uint32_t)row;
        if (code_agrees(file, layout, !out->is_bytecode))
            return true;
    }
    if (!marked)
        return error_set(err, "its OCaml is older than %s; rebuild it with a newer one",
                         runtime_layouts[runtime_layout_count - 1].version);
    return error_set(err, "its runtime is unknown: like OCaml %s, but laid out differently",
                     marked->version);
}

static bool has_needed_symbols(const struct plan_runtime *runtime, struct error *err)
{
    const struct runtime_layout *layout = &runtime_layouts[runtime->layout];
    for (int symbol = 0; symbol < SYMBOL_COUNT; symbol++)
        if (!runtime->symbols[symbol] && runtime_needs_symbol(layout, runtime->is_bytecode, symbol))
            return error_set(err, "its runtime is unknown: like OCaml %s, but without %s",
                             layout->version, runtime_symbol_name(symbol, 0));
    return true;
}

bool identify_runtime(struct elf_file *file, struct plan_runtime *out, struct error *err)
{
    *out =
        (struct plan_runtime){.is_bytecode = !elf_file_find(file, RUNTIME_NATIVE_MARKER).address};
    out->is_stripped = file->recovery.layout != NULL;
    if (out->is_stripped)
        out->layout = (uint32_t)(file->recovery.layout - runtime_layouts);
    else if (!choose_layout(file, out, err))
        return false;
    const struct runtime_layout *layout = &runtime_layouts[out->layout];
    if (strverscmp(layout->version, ARCH_OLDEST_OCAML) < 0)
        return error_set(err,
                         "its OCaml is %s, and on " ARCH_NAME " gcblame needs " ARCH_OLDEST_OCAML
                         " or later; rebuild it with a newer one",
                         layout->version);
    for (int i = 0; i < SYMBOL_COUNT; i++) {
        struct elf_symbol symbol = elf_file_find(file, runtime_symbol_name(i, 0));
        if (!symbol.address)
            symbol = elf_file_find(file, runtime_symbol_name(i, 1));
        uint32_t address = out->symbols[i] = (uint32_t)symbol.address;
        /* Whether a failure matters depends on what the agent wants to wrap. */
        if (address && i == SYMBOL_C_CALL)
            entry_patch_plan_c_call(&file->code, address, symbol.size,
                                    (uint8_t)layout->state.young_ptr, &out->entry_patches[i]);
        else if (address && i == SYMBOL_RETURN_TO_C)
            entry_patch_plan_return_to_c(&file->code, address, symbol.size,
                                         (uint8_t)layout->state.young_ptr, &out->entry_patches[i]);
        else if (address && i < SYMBOL_WRAPPED_COUNT)
            entry_patch_plan(&file->code, address, symbol.size, &out->entry_patches[i]);
    }
    out->has_frame_pointers =
        layout->has_fibers &&
        function_saves_frame_pointer(
            &file->code, out->is_stripped
                             ? (uint32_t)elf_file_find(file, RUNTIME_NATIVE_MARKER).address
                             : out->symbols[SYMBOL_C_CALL]);
    if (out->is_stripped)
        out->symbols[SYMBOL_GC_MINOR] = 0; /* it only stood for the marker */
    return out->is_stripped || has_needed_symbols(out, err);
}
