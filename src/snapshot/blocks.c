#include "snapshot/blocks.h"

#include "base/containers.h"
#include "base/macros.h"
#include "runtime/names.h"
#include "snapshot/closures.h"

#include <string.h>
#include <unistd.h>

/* Past the tags. */
enum { KEY_EPHEMERON = 256, KEY_BUFFER, KEY_FIBER };

/* Longer blocks are one class, since the arrays of one type differ in length. */
enum { MOST_RECORD_FIELDS = 12 };

enum code_role { CODE_FUNCTION = 1, CODE_TAKES_ARGUMENTS, CODE_HOLDS_ARGUMENTS };

struct blocks *blocks_open(struct image *image, struct code *code)
{
    const struct subject *subject = code->subject;
    struct blocks *blocks = memory_zeroed(1, sizeof *blocks);
    blocks->image = image;
    blocks->code = code;
    blocks->graph = code->graph;
    blocks->outside_colour = subject->heap->chunk_head_bytes ? UINT64_MAX : COLOUR_OUTSIDE_HEAP;
    uint64_t sizes = subject_find(subject, HEAP_ELEMENT_SIZES, NULL);
    for (size_t kind = 0; kind < BIGARRAY_KIND_COUNT; kind++)
        image_peek(image, sizes + kind * sizeof(int), &blocks->element_bytes[kind], sizeof(int));
    return blocks;
}

void blocks_close(struct blocks *blocks)
{
    hmfree(blocks->shapes);
    hmfree(blocks->classes);
    hmfree(blocks->roles);
    free(blocks);
}

/* The identifier is a constant of the program's code, not its data. */
static const char *custom_identifier(struct blocks *blocks, uint64_t operations)
{
    uint64_t address = 0;
    char text[64] = "";
    image_peek(blocks->image, operations, &address, sizeof address);
    for (size_t i = 0; i < sizeof text - 1; i++)
        if (!image_peek(blocks->image, address + i, &text[i], 1) || !text[i])
            break;
    return graph_string(blocks->graph, text);
}

static enum held_kind custom_kind(struct blocks *blocks, uint64_t operations)
{
    if (hmgeti(blocks->roles, operations) < 0) {
        const char *identifier = custom_identifier(blocks, operations);
        hmput(blocks->roles, operations,
              strcmp(identifier, BIGARRAY_IDENTIFIER) == 0  ? HELD_BIGARRAY
              : strcmp(identifier, CHANNEL_IDENTIFIER) == 0 ? HELD_CHANNEL
                                                            : HELD_CUSTOM);
    }
    return (enum held_kind)hmget(blocks->roles, operations);
}

static enum held_kind kind_of(struct blocks *blocks, struct shape_key key)
{
    switch (key.tag) {
    case 0:
        return key.words == 3                       ? HELD_LIST
               : key.words > MOST_RECORD_FIELDS + 1 ? HELD_ARRAY
                                                    : HELD_BLOCK;
    case TAG_CONTINUATION:
        return blocks->code->subject->layout->has_fibers ? HELD_CONTINUATION : HELD_BLOCK;
    case TAG_LAZY:
    case TAG_FORWARD:
        return HELD_LAZY;
    case TAG_CLOSURE:
        return HELD_CLOSURE;
    case TAG_OBJECT: /* or an exception's constructor, which has two fields */
        return HELD_OBJECT;
    case TAG_ABSTRACT:
        return HELD_ABSTRACT;
    case TAG_STRING:
        return HELD_STRING;
    case TAG_DOUBLE:
        return HELD_FLOAT;
    case TAG_DOUBLE_ARRAY:
        return HELD_FLOAT_ARRAY;
    case TAG_CUSTOM:
        return custom_kind(blocks, key.identity);
    case KEY_EPHEMERON:
        return HELD_EPHEMERON;
    case KEY_BUFFER:
        return HELD_BUFFER;
    case KEY_FIBER:
        return HELD_FIBER;
    default:
        return HELD_BLOCK;
    }
}

static uint32_t class_of(struct blocks *blocks, struct shape_key key)
{
    struct heap_class class = {.kind = kind_of(blocks, key)};
    struct shape_key alike = {class.kind, class.kind == HELD_BLOCK ? key.words : 0, key.identity,
                              0};
    if (hmgeti(blocks->classes, alike) < 0) {
        if (class.kind == HELD_CLOSURE)
            class.place = closure_place(blocks->code, key.identity);
        else if (class.kind == HELD_CUSTOM)
            class.place.function = custom_identifier(blocks, key.identity);
        else if (class.kind == HELD_FIBER && key.identity)
            class.place = ((const struct code_frame *)key.identity)->place;
        hmput(blocks->classes, alike, graph_add_class(blocks->graph, class));
    }
    return hmget(blocks->classes, alike);
}

static uint32_t shape_of(struct blocks *blocks, struct shape_key key)
{
    uint64_t hash =
        (key.identity + key.words + key.outside_bytes + (key.tag << 20)) * 0x9e3779b97f4a7c15;
    struct known_shape *cached = &blocks->cache[hash >> 40 & (SHAPE_CACHE_ENTRIES - 1)];
    if (cached->value && memcmp(&cached->key, &key, sizeof key) == 0)
        return cached->value;
    uint32_t shape = hmget(blocks->shapes, key);
    if (!shape) {
        struct retained own = {.words = key.words};
        *(key.tag == KEY_FIBER ? &own.fiber_bytes : &own.off_heap_bytes) = key.outside_bytes;
        shape = graph_add_shape(blocks->graph, (struct heap_shape){class_of(blocks, key), own});
        hmput(blocks->shapes, key, shape);
    }
    *cached = (struct known_shape){key, shape};
    return shape;
}

/* caml_curry3 takes the first of three arguments; caml_curry3_1 is in a closure that holds it. */
static enum code_role role_of(struct blocks *blocks, uint64_t code)
{
    enum code_role role = (enum code_role)hmget(blocks->roles, code);
    if (!role) {
        const char *symbol = code_symbol(blocks->code, code);
        bool is_stub = symbol && (name_is_partial_application(symbol) || name_is_glue(symbol));
        role = !is_stub                                      ? CODE_FUNCTION
               : strchr(symbol, '_') == strrchr(symbol, '_') ? CODE_TAKES_ARGUMENTS
                                                             : CODE_HOLDS_ARGUMENTS;
        hmput(blocks->roles, code, (int)role);
    }
    return role;
}

/* A partial application ends in the closure that it applies, which may be static. */
static uint64_t closure_code(struct blocks *blocks, const uint64_t *header)
{
    enum { MOST_ARGUMENTS = 64 };
    for (int depth = 0; header && depth < MOST_ARGUMENTS; depth++) {
        enum code_role role = role_of(blocks, header[1]);
        if (role != CODE_HOLDS_ARGUMENTS)
            return header[role == CODE_FUNCTION ? 1 : 1 + CLOSURE_FULL_CODE];
        uint64_t words = mark_state(*header) ? blocks->graph->shapes[mark_shape(*header)].own.words
                                             : header_words(*header);
        uint64_t applied = header[words - 1] - sizeof *header;
        header = image_load(blocks->image, applied, 2, false);
        if (header && role_of(blocks, header[1]) != CODE_FUNCTION)
            header =
                image_load(blocks->image, applied,
                           mark_state(*header)
                               ? 0
                               : MAX(2 + CLOSURE_FULL_CODE,
                                     (uint8_t)*header == TAG_INFIX ? 0 : header_words(*header)),
                           false);
    }
    return 0;
}

uint64_t block_bigarray_bytes(const struct blocks *blocks, const uint64_t *header, uint64_t words)
{
    const struct bigarray *array = (const void *)(header + 1);
    uint64_t fixed_words = 1 + sizeof *array / sizeof *header;
    if (words < fixed_words || array->dimension_count > words - fixed_words ||
        (array->flags & BIGARRAY_OWNERSHIP) != BIGARRAY_OWNS_MALLOCED ||
        (array->flags & BIGARRAY_KIND) >= BIGARRAY_KIND_COUNT)
        return 0;
    uint64_t bytes = (uint64_t)blocks->element_bytes[array->flags & BIGARRAY_KIND];
    for (uint64_t i = 0; i < array->dimension_count; i++)
        bytes *= array->dimensions[i];
    return bytes;
}

/* Every program has these three, and touches little of their buffers. */
static bool is_standard_channel(struct blocks *blocks, uint64_t channel)
{
    unsigned descriptor = 0; /* the first field of struct channel */
    image_peek(blocks->image, channel, &descriptor, sizeof descriptor);
    return descriptor <= STDERR_FILENO;
}

uint32_t block_classify(struct blocks *blocks, const uint64_t *header)
{
    struct shape_key key = {.tag = (uint8_t)*header, .words = header_words(*header)};
    if (key.tag == TAG_CLOSURE) {
        key.identity = closure_code(blocks, header);
    } else if (key.tag == TAG_CUSTOM) {
        enum held_kind kind = custom_kind(blocks, key.identity = header[1]);
        uint64_t bytes =
            kind == HELD_BIGARRAY ? block_bigarray_bytes(blocks, header, key.words) : 0;
        if (bytes && !((const struct bigarray *)(header + 1))->proxy)
            key.outside_bytes = bytes;
        else if (kind == HELD_CHANNEL && key.words > 2 && !is_standard_channel(blocks, header[2]))
            key.outside_bytes = CHANNEL_BUFFER_BYTES;
    } else if (key.words <= PLAIN_MAX_FIELDS) {
        return blocks->plain[key.words - 1][key.tag] = shape_of(blocks, key);
    }
    return shape_of(blocks, key);
}

uint32_t block_ephemeron_shape(struct blocks *blocks, uint64_t words)
{
    return shape_of(blocks, (struct shape_key){.tag = KEY_EPHEMERON, .words = words});
}

uint32_t block_buffer_shape(struct blocks *blocks, uint64_t bytes)
{
    return shape_of(blocks, (struct shape_key){.tag = KEY_BUFFER, .outside_bytes = bytes});
}

uint32_t block_fiber_shape(struct blocks *blocks, const struct code_frame *frame, uint64_t bytes)
{
    return shape_of(blocks, (struct shape_key){KEY_FIBER, 0, (uintptr_t)frame, bytes});
}

struct heap_place block_function(struct blocks *blocks, uint64_t value)
{
    const uint64_t *header = image_load(blocks->image, value - sizeof value, 1, false);
    if (!header || mark_state(*header) || (uint8_t)*header != TAG_CLOSURE ||
        !image_load(blocks->image, value, header_words(*header) - 1, false))
        return (struct heap_place){0};
    uint32_t shape = block_classify(blocks, header);
    return blocks->graph->classes[blocks->graph->shapes[shape].class].place;
}
