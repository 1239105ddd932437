#include "base/containers.h"
#include "base/macros.h"
#include "base/text.h"
#include "profile/chunk_order.h"
#include "profile/encoding.h"
#include "profile/file.h"
#include "profile/validate.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <zstd.h>

struct reader {
    struct profile *profile;
    uint64_t loaded_bytes;
    uint64_t decoded_bytes; /* of the current chunk */
    struct chunk_order order;
    uint64_t repeated_chunks;
    bool is_damaged;
    bool is_out_of_order;
};

/* Counts the rows of `table` against the limit. A bad table has none. */
static size_t count_rows(struct reader *reader, const Gcb__Table *table, size_t row_bytes)
{
    if (!table || table->n_cells == 0)
        return 0;
    if (!table->columns || table->columns > TABLE_MAX_COLUMNS || table->n_cells % table->columns) {
        reader->is_damaged = true;
        return 0;
    }
    size_t count = table->n_cells / table->columns;
    reader->loaded_bytes += count * row_bytes;
    reader->is_damaged |= reader->loaded_bytes > PROFILE_MAX_LOADED_BYTES;
    return reader->is_damaged ? 0 : count;
}

static void decode_rows(const Gcb__Table *table, size_t count, void *rows, size_t columns)
{
    for (size_t row = 0; row < count; row++)
        for (size_t column = 0; column < columns; column++)
            ((uint64_t *)rows)[row * columns + column] =
                column < table->columns ? table->cells[column * count + row] : 0;
}

/* Makes `array`, which is empty, the rows of `table`. */
#define DECODE(reader, table, array)                                                               \
    do {                                                                                           \
        const Gcb__Table *decoded = (table);                                                       \
        size_t count = count_rows(reader, decoded, sizeof *(array));                               \
        if (count)                                                                                 \
            decode_rows(decoded, count, arraddnptr(array, count), COLUMNS_OF(*(array)));           \
    } while (0)

static void decode_one_row(struct reader *reader, const Gcb__Table *table, void *row, size_t bytes)
{
    reader->is_damaged |= count_rows(reader, table, bytes) != 1;
    if (!reader->is_damaged)
        decode_rows(table, 1, row, bytes / sizeof(uint64_t));
}

/* Remembers any damage, and says whether to go on. */
static bool require(struct reader *reader, bool condition)
{
    reader->is_damaged |= !condition;
    return !reader->is_damaged;
}

static void read_names(struct reader *reader, const Gcb__Chunk *chunk)
{
    struct profile *profile = reader->profile;
    for (size_t i = 0; i < chunk->n_strings; i++) {
        reader->loaded_bytes += 4 * strlen(chunk->strings[i]) + 48; /* escapes, malloc's share */
        if (require(reader, reader->loaded_bytes <= PROFILE_MAX_LOADED_BYTES))
            arrput(profile->strings, text_printable(chunk->strings[i]));
    }

    struct frame *frames = NULL;
    DECODE(reader, chunk->frames, frames);
    arreach (frame, frames)
        if (require(reader, frame_is_valid(profile, frame)))
            arrput(profile->frames, *frame);
    arrfree(frames);

    struct stack *stacks = NULL;
    DECODE(reader, chunk->stacks, stacks);
    arreach (stack, stacks) {
        uint64_t index = arrlenu(profile->stacks), distance = stack->caller;
        if (require(reader, stack->frame > 0 && stack->frame < arrlenu(profile->frames) &&
                                distance > 0 && distance <= index))
            arrput(profile->stacks, ((struct stack){stack->frame, index - distance}));
    }
    arrfree(stacks);

    struct gap *gaps = NULL;
    DECODE(reader, chunk->gaps, gaps);
    arreach (gap, gaps)
        if (require(reader, gap->text < arrlenu(profile->strings)))
            arrput(profile->gaps, *gap);
    arrfree(gaps);
}

static void read_processes(struct reader *reader, const Gcb__Chunk *chunk)
{
    struct profile *profile = reader->profile;
    struct process *rows = NULL;
    DECODE(reader, chunk->processes, rows);
    require(reader, arrlenu(rows) == chunk->n_process_indexes);
    for (size_t i = 0; !reader->is_damaged && i < arrlenu(rows); i++) {
        uint64_t index = chunk->process_indexes[i], known = arrlenu(profile->processes);
        if (!require(reader, index <= known && process_is_valid(profile, &rows[i])))
            break;
        if (index == known)
            arrput(profile->processes, rows[i]);
        else
            profile->processes[index] = rows[i];
    }
    arrfree(rows);
}

static void read_interval(struct reader *reader, const Gcb__Interval *message)
{
    struct interval interval = {0};
    size_t next = 0;
#define NEXT_TABLE (next < message->n_tables ? message->tables[next++] : NULL)
#define DECODE_NEXT(array) DECODE(reader, NEXT_TABLE, interval.array);
    decode_one_row(reader, NEXT_TABLE, &interval.usage, sizeof interval.usage);
    INTERVAL_ARRAYS(DECODE_NEXT)
#undef DECODE_NEXT
#undef NEXT_TABLE
    if (require(reader, interval_is_valid(reader->profile, &interval)))
        arrput(reader->profile->intervals, interval);
    else
        interval_free(&interval);
}

static void read_chunk(struct reader *reader, const Gcb__Chunk *chunk)
{
    reader->is_out_of_order = !chunk_order_accepts(&reader->order, reader->profile, chunk);
    if (!require(reader, !reader->is_out_of_order))
        return;
    read_names(reader, chunk);
    read_processes(reader, chunk);
    for (size_t i = 0; i < chunk->n_intervals; i++)
        read_interval(reader, chunk->intervals[i]);
    /* The session's strings may be in a later chunk; then so is another copy of it. */
    struct session session = {0};
    decode_one_row(reader, chunk->session, &session, sizeof session);
    if (!reader->is_damaged && session_is_valid(reader->profile, &session))
        reader->profile->session = session;
}

/* Two bytes of a chunk can ask protobuf-c for a whole message, so its memory is rationed. */
static void *allocate_part(void *context, size_t size_bytes)
{
    enum { MALLOC_SHARE_BYTES = 32 };
    struct reader *reader = context;
    reader->loaded_bytes += MALLOC_SHARE_BYTES;
    reader->decoded_bytes += MALLOC_SHARE_BYTES + size_bytes;
    return reader->decoded_bytes > CHUNK_MAX_DECODED_BYTES ? NULL : malloc(size_bytes);
}

static void free_part(void *context, void *part)
{
    (void)context;
    free(part);
}

/* Returns the size of the zstd frame at `bytes`, or 0 if that is not a whole, sound chunk. */
static size_t read_frame(struct reader *reader, ZSTD_DCtx *zstd, const char *bytes, size_t left)
{
    size_t frame_bytes = ZSTD_findFrameCompressedSize(bytes, left);
    unsigned long long packed_bytes = ZSTD_getFrameContentSize(bytes, left);
    if (ZSTD_isError(frame_bytes) || packed_bytes > CHUNK_MAX_BYTES)
        return 0;
    reader->loaded_bytes += packed_bytes;
    if (reader->loaded_bytes > PROFILE_MAX_LOADED_BYTES)
        return 0;
    if (chunk_order_is_repeat(&reader->order, bytes, frame_bytes)) {
        reader->repeated_chunks++;
        return frame_bytes;
    }
    reader->decoded_bytes = 0;
    ProtobufCAllocator allocator = {allocate_part, free_part, reader};
    uint8_t *packed = memory_zeroed(packed_bytes, 1);
    Gcb__Chunk *chunk = NULL;
    if (ZSTD_decompressDCtx(zstd, packed, packed_bytes, bytes, frame_bytes) == packed_bytes)
        chunk = gcb__chunk__unpack(&allocator, packed_bytes, packed);
    free(packed);
    if (!chunk)
        return 0;
    read_chunk(reader, chunk);
    gcb__chunk__free_unpacked(chunk, &allocator);
    return reader->is_damaged ? 0 : frame_bytes;
}

static bool check_header(const void *bytes, size_t size_bytes, const char *name, struct error *err)
{
    if (size_bytes == 0)
        return error_set(err, "%s is empty; record it again", name);
    if (memcmp(bytes, &current_file_header, MIN(size_bytes, offsetof(struct file_header, version))))
        return error_set(err, "%s is not a gcblame profile; make one with gcblame record", name);
    struct file_header header = current_file_header;
    memcpy(&header, bytes, MIN(size_bytes, sizeof header));
    if (header.version > FORMAT_VERSION)
        return error_set(err,
                         "%s is in profile format %u, and this gcblame reads up to format %d; "
                         "upgrade gcblame",
                         name, header.version, FORMAT_VERSION);
    return true;
}

/* Says what was left unread, the reader having stopped at byte `at`. */
static void add_gaps(const struct reader *reader, const char *bytes, size_t at, size_t size_bytes)
{
    struct profile *profile = reader->profile;
    double seconds = (double)profile->session.wall_ns / NS_PER_S;
    size_t magic_bytes = offsetof(struct file_header, version);
    if (reader->repeated_chunks)
        profile_add_gap(profile,
                        "The profile is damaged: it repeats %lu of its chunks. Each was counted "
                        "once.",
                        reader->repeated_chunks);
    if (at + magic_bytes <= size_bytes && !memcmp(bytes + at, &current_file_header, magic_bytes))
        profile_add_gap(profile,
                        "A second profile begins at byte %zu of this file, and was not read. To "
                        "add profiles up, use gcblame merge.",
                        at);
    else if (at < size_bytes)
        profile_add_gap(profile,
                        "The profile is damaged%s at byte %zu of %zu: only its first %.2f s could "
                        "be read.",
                        reader->is_out_of_order ? ", with a chunk missing or out of order,"
                                                : " or cut short",
                        at, size_bytes, seconds);
    else if (!profile->session.is_finished)
        profile_add_gap(profile,
                        "The recording was cut short or is still going on: the profile holds its "
                        "first %.2f s.",
                        seconds);
}

bool profile_parse(struct profile *out, const void *bytes, size_t size_bytes, const char *name,
                   struct error *err)
{
    if (!check_header(bytes, size_bytes, name, err))
        return false;
    profile_init(out);
    struct reader reader = {.profile = out};
    ZSTD_DCtx *zstd = ZSTD_createDCtx();
    size_t at = sizeof(struct file_header);
    for (size_t frame_bytes = 1; frame_bytes && at < size_bytes; at += frame_bytes)
        frame_bytes = read_frame(&reader, zstd, (const char *)bytes + at, size_bytes - at);
    ZSTD_freeDCtx(zstd);
    chunk_order_free(&reader.order);

    bool is_too_large = reader.loaded_bytes > PROFILE_MAX_LOADED_BYTES;
    if (is_too_large || !out->intervals) {
        profile_free(out);
        if (is_too_large)
            return error_set(err,
                             "%s needs more than the limit of %llu GB of memory; record a shorter "
                             "run, or raise --sample-words",
                             name, PROFILE_MAX_LOADED_BYTES >> 30);
        return error_set(
            err, "%s is damaged or cut short before its first interval; record it again", name);
    }
    add_gaps(&reader, bytes, at, size_bytes);
    return true;
}

bool profile_load(struct profile *out, const char *path, struct error *err)
{
    FILE *file = fopen(path, "rbe");
    if (!file)
        return error_set(err, "cannot open %s: %s%s", path, strerror(errno),
                         errno == ENOENT ? "; make a profile with gcblame record -- PROGRAM" : "");
    enum { STEP_BYTES = 1 << 16 };
    char *bytes = NULL;
    bool ok = true;
    while (ok && !feof(file)) {
        size_t held = arrlenu(bytes);
        held += fread(arraddnptr(bytes, STEP_BYTES), 1, STEP_BYTES, file);
        arrsetlen(bytes, held);
        if (ferror(file))
            ok = error_set(err, "cannot read %s: %s", path, strerror(errno));
        else if (held > PROFILE_MAX_LOADED_BYTES)
            ok = error_set(err, "%s is over the limit of %llu GB", path,
                           PROFILE_MAX_LOADED_BYTES >> 30);
        else
            ok = check_header(bytes, held, path, err);
    }
    fclose(file);
    ok = ok && profile_parse(out, bytes, arrlenu(bytes), path, err);
    arrfree(bytes);
    return ok;
}
