#include "page/pack.h"

#include "base/containers.h"
#include "profile/encoding.h"

#include <string.h>

/* One walk over the profile serves both ways, so that they cannot differ. */
struct stream {
    uint8_t *written;     /* stb_ds array */
    const uint8_t *input; /* NULL when writing */
};

/* Writes `value`, or reads what was written in its place. */
static uint64_t pass_number(struct stream *stream, uint64_t value)
{
    if (!stream->input) {
        uint64_t rest = value;
        for (; rest >= 0x80; rest >>= 7)
            arrput(stream->written, (uint8_t)(rest | 0x80));
        arrput(stream->written, (uint8_t)rest);
        return value;
    }
    value = 0;
    for (int shift = 0;; shift += 7) {
        uint8_t byte = *stream->input++;
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
}

static const char *pass_text(struct stream *stream, const char *text)
{
    size_t size_bytes = pass_number(stream, text ? strlen(text) + 1 : 0);
    if (!size_bytes)
        return NULL;
    if (stream->input)
        return (const char *)(stream->input += size_bytes) - size_bytes;
    return memcpy(arraddnptr(stream->written, size_bytes), text, size_bytes);
}

static uint64_t zigzag(uint64_t step)
{
    return step << 1 ^ -(step >> 63);
}

/* The rows of one table that lie together. */
struct block {
    uint64_t *cells;
    size_t rows;
};

static bool has_small_steps(const struct block *blocks, size_t columns, size_t column)
{
    int64_t saved_bits = 0;
    uint64_t previous = 0;
    arreach (block, blocks) {
        for (size_t row = 0; row < block->rows; row++) {
            uint64_t value = block->cells[row * columns + column];
            saved_bits += __builtin_clzll(zigzag(value - previous) | 1);
            saved_bits -= __builtin_clzll(value | 1) + 4;
            previous = value;
        }
    }
    return saved_bits > 0;
}

/* A column at a time, which compresses best. Frees `blocks`. */
static void pass_table(struct stream *stream, struct block *blocks, size_t columns)
{
    for (size_t column = 0; column < columns; column++) {
        bool by_steps =
            pass_number(stream, !stream->input && has_small_steps(blocks, columns, column));
        uint64_t base = 0;
        arreach (block, blocks) {
            for (size_t row = 0; row < block->rows; row++) {
                uint64_t *cell = &block->cells[row * columns + column];
                if (!stream->input) {
                    pass_number(stream, by_steps ? zigzag(*cell - base) : *cell);
                } else {
                    uint64_t code = pass_number(stream, 0);
                    *cell = by_steps ? base + (code >> 1 ^ -(code & 1)) : code;
                }
                base = *cell;
            }
        }
    }
    arrfree(blocks);
}

#define PASS_LENGTH(stream, array)                                                                 \
    do {                                                                                           \
        size_t length = pass_number(stream, arrlenu(array));                                       \
        if ((stream)->input && length) {                                                           \
            arrsetlen(array, length);                                                              \
            memset(array, 0, length * sizeof *(array));                                            \
        }                                                                                          \
    } while (0)

static struct block *with_block(struct block *blocks, void *cells, size_t rows)
{
    arrput(blocks, ((struct block){cells, rows}));
    return blocks;
}

#define PASS_ROWS(array)                                                                           \
    PASS_LENGTH(stream, array);                                                                    \
    pass_table(stream, with_block(NULL, array, arrlenu(array)), COLUMNS_OF(*(array)))

static void pass_intervals(struct stream *stream, struct interval *intervals)
{
    struct block *blocks = NULL;
    arreach (interval, intervals)
        blocks = with_block(blocks, &interval->usage, 1);
    pass_table(stream, blocks, COLUMNS_OF(intervals->usage));

#define PASS_OF_EACH(array)                                                                        \
    blocks = NULL;                                                                                 \
    arreach (interval, intervals) {                                                                \
        PASS_LENGTH(stream, interval->array);                                                      \
        blocks = with_block(blocks, interval->array, arrlenu(interval->array));                    \
    }                                                                                              \
    pass_table(stream, blocks, COLUMNS_OF(*intervals->array));
    INTERVAL_ARRAYS(PASS_OF_EACH)
    PASS_OF_EACH(later_pauses)
#undef PASS_OF_EACH
}

static void pass_profile(struct stream *stream, struct profile *profile)
{
    pass_table(stream, with_block(NULL, &profile->session, 1), COLUMNS_OF(profile->session));
    size_t string_count = pass_number(stream, arrlenu(profile->strings));
    for (size_t i = 1; i < string_count; i++) {
        if (stream->input)
            arrput(profile->strings, memory_format("%s", pass_text(stream, NULL)));
        else
            pass_text(stream, profile->strings[i]);
    }
    PASS_ROWS(profile->frames);
    PASS_ROWS(profile->stacks);
    PASS_ROWS(profile->processes);
    PASS_ROWS(profile->gaps);
    PASS_LENGTH(stream, profile->intervals);
    pass_intervals(stream, profile->intervals);
}

static void write_patterns(struct stream *stream, const char *const *patterns)
{
    arreach (pattern, patterns)
        pass_text(stream, *pattern);
    pass_text(stream, NULL);
}

static const char **read_patterns(struct stream *stream)
{
    const char **patterns = NULL;
    for (const char *pattern; (pattern = pass_text(stream, NULL));)
        arrput(patterns, pattern);
    return patterns;
}

uint8_t *pack_write(const struct profile *profile, const struct selection *selection)
{
    struct stream stream = {0};
    pass_profile(&stream, (struct profile *)profile);
    pass_number(&stream, selection->from_ns);
    pass_number(&stream, selection->to_ns);
    pass_text(&stream, selection->focus);
    write_patterns(&stream, selection->libraries);
    write_patterns(&stream, selection->own);
    return stream.written;
}

void pack_read(struct profile *profile, struct selection *selection, const uint8_t *bytes)
{
    struct stream stream = {.input = bytes};
    profile_init(profile);
    pass_profile(&stream, profile);
    *selection = (struct selection){.from_ns = pass_number(&stream, 0)};
    selection->to_ns = pass_number(&stream, 0);
    selection->focus = pass_text(&stream, NULL);
    selection->libraries = read_patterns(&stream);
    selection->own = read_patterns(&stream);
}
