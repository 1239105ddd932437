#include "snapshot/roots.h"

#include "base/containers.h"
#include "snapshot/stacks.h"
#include "snapshot/top_level.h"

static void add_value(struct seeds *seeds, struct heap_root root, uint64_t number, uint64_t value)
{
    struct seed *seed = seeds_find(seeds, root, number);
    arrput(seed->values, value);
}

/* The frames of one line are one root, on however many threads and at whatever depth. */
static void add_stack(struct named_roots *out, struct blocks *blocks,
                      const struct stack_start *start)
{
    struct stack_contents stack = {0};
    enum stack_reading reading = stack_read(&stack, blocks->image, blocks->code, start);
    out->stack_bytes += stack.bytes;
    out->clipped_stacks += reading == STACK_WITHOUT_INNERMOST_FRAME;
    out->unreadable_stacks += reading == STACK_UNREADABLE;
    struct seed *seed = NULL;
    arreach (each, stack.values) {
        const struct code_frame *frame = each->frame ? each->frame : &(struct code_frame){0};
        if (!seed || each->frame != each[-1].frame)
            seed = seeds_find(
                &out->seeds, (struct heap_root){HOLDER_STACK, frame->module, .place = frame->place},
                0);
        arrput(seed->values, each->value);
    }
    arrfree(stack.values);
}

static void add_local_roots(struct seeds *seeds, struct image *image, uint64_t address)
{
    enum { MOST_BLOCKS = 1 << 24 };
    struct heap_root root = {HOLDER_C_ROOT, .place.function = "(local variables)",
                             .is_passing = true};
    const struct local_roots *block;
    for (int count = 0;
         count < MOST_BLOCKS &&
         (block = (void *)image_load(image, address, sizeof *block / sizeof address, false));
         count++) {
        for (size_t table = 0; table < MIN(block->table_count, COUNT_OF(block->tables)); table++) {
            const uint64_t *values =
                image_load(image, block->tables[table], block->table_length, false);
            for (size_t i = 0; values && i < block->table_length; i++)
                add_value(seeds, root, 0, values[i]);
        }
        address = block->next;
    }
}

static bool is_in_domain(const struct runtime_roots *roots, uint64_t slot)
{
    enum { STATE_MOST_BYTES = 512 };
    arreach (domain, roots->domains)
        if (slot - *domain < STATE_MOST_BYTES)
            return true;
    return false;
}

static const char *variable_at(struct loaded_file *mapped, uint64_t slot)
{
    for (size_t i = 0; i < mapped->file.symbol_count; i++) {
        const Elf64_Sym *symbol = &mapped->file.symbols[i];
        if (ELF64_ST_TYPE(symbol->st_info) == STT_OBJECT &&
            slot - mapped->bias - symbol->st_value < symbol->st_size)
            return elf_file_symbol_name(&mapped->file, symbol);
    }
    return NULL;
}

static struct loaded_file *file_with_data_at(const struct address_space *space, uint64_t slot)
{
    arreach (mapped, space->files)
        if (mapped->descriptor >= 0 && slot >= mapped->start &&
            slot < mapped->bias + mapped->file.loaded_end)
            return mapped;
    return NULL;
}

/* The first static variables of C are a root each. All others, as in malloc's memory, are one. */
static void add_c_root(struct seeds *seeds, struct blocks *blocks,
                       const struct runtime_roots *roots, const struct runtime_root *found,
                       size_t *static_count)
{
    enum { MOST_STATIC = 200 };
    struct heap_root root = {.kind = HOLDER_C_ROOT};
    struct loaded_file *mapped = file_with_data_at(blocks->code->subject->space, found->slot);
    uint64_t number = 0;
    if (found->source != FROM_C) {
        root.place.function = found->source == FROM_THREADS ? "(threads)" : "(Gc.Memprof)";
        root.is_passing = found->source == FROM_THREADS;
    } else if (is_in_domain(roots, found->slot)) {
        root.place.function = "(domain-local)";
    } else if (mapped && ++*static_count <= MOST_STATIC) {
        root.place.function = graph_string(blocks->graph, variable_at(mapped, found->slot));
        number = root.place.function ? 0 : found->slot;
    }
    add_value(seeds, root, number, found->value);
}

struct named_roots roots_name(struct blocks *blocks, const struct runtime_roots *roots)
{
    struct named_roots out = {0};
    struct top_level top_level = top_level_add(&out.seeds, blocks->image, blocks->code);
    out.uses_fibers = top_level.uses_fibers;
    arreach (stack, roots->stacks)
        add_stack(&out, blocks, stack);
    arreach (stack, roots->stacks)
        add_local_roots(&out.seeds, blocks->image, stack->local_roots);

    size_t static_count = 0;
    arreach (root, roots->roots) {
        if (hmgeti(top_level.slots, root->slot) >= 0 ||
            !block_find(blocks, &(uint64_t){root->value}))
            continue;
        if (root->source != FROM_FINALISERS) {
            add_c_root(&out.seeds, blocks, roots, root, &static_count);
            continue;
        }
        struct heap_place place = block_function(blocks, root->value);
        add_value(&out.seeds,
                  (struct heap_root){HOLDER_FINALISER, code_module_of(blocks->code, place.function),
                                     .place = place},
                  0, root->value);
    }
    hmfree(top_level.slots);
    return out;
}
