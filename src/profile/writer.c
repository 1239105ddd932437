#include "base/containers.h"
#include "base/macros.h"
#include "profile/encoding.h"
#include "profile/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

/* Keeps a chunk far below CHUNK_MAX_BYTES, however much was added at once. */
enum { ROWS_PER_CHUNK = 1 << 18, STRINGS_PER_CHUNK = 1 << 12 };

/* Any process's row may change, but comparing them all for each interval would be quadratic. */
enum { PROCESSES_RECHECKED_PER_CHUNK = 256 };

struct profile_writer {
    char *path;
    FILE *file; /* NULL until the first append */
    ZSTD_CCtx *compressor;
    size_t written_strings, written_frames, written_stacks, written_gaps, written_chunks;
    struct process *written_processes;
    size_t next_rechecked_process;
    void **scratch; /* the parts of the chunk being built */
};

static bool is_writable(const char *path)
{
    struct stat status;
    if (stat(path, &status) == 0) {
        errno = EISDIR;
        return !S_ISDIR(status.st_mode) && access(path, W_OK) == 0;
    }
    if (errno != ENOENT || !*path || path[strlen(path) - 1] == '/')
        return false;
    /* Only creating a file shows that one can be: access() passes root for /proc, say. */
    int descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor < 0)
        return errno == EEXIST; /* a link to a file that does not exist yet */
    close(descriptor);
    return unlink(path) == 0;
}

struct profile_writer *profile_writer_open(const char *path, struct error *err)
{
    if (!is_writable(path)) {
        error_set(err, "cannot write %s: %s; choose another file with -o", path, strerror(errno));
        return NULL;
    }
    struct profile_writer *writer = memory_zeroed(1, sizeof *writer);
    writer->path = memory_format("%s", path);
    writer->compressor = ZSTD_createCCtx();
    ZSTD_CCtx_setParameter(writer->compressor, ZSTD_c_checksumFlag, 1);
    ZSTD_CCtx_setParameter(writer->compressor, ZSTD_c_compressionLevel, 1);
    writer->written_strings = writer->written_frames = writer->written_stacks = 1;
    return writer;
}

static void *scratch(struct profile_writer *writer, size_t count, size_t size_bytes)
{
    arrput(writer->scratch, memory_zeroed(count, size_bytes));
    return arrlast(writer->scratch);
}

static Gcb__Table *encode_table(struct profile_writer *writer, const void *rows, size_t first,
                                size_t end, size_t columns)
{
    size_t count = end - first;
    Gcb__Table *table = scratch(writer, 1, sizeof *table);
    gcb__table__init(table);
    table->columns = (uint32_t)columns;
    table->n_cells = count * columns;
    table->cells = scratch(writer, table->n_cells, sizeof *table->cells);
    for (size_t row = 0; row < count; row++)
        for (size_t column = 0; column < columns; column++)
            table->cells[column * count + row] =
                ((const uint64_t *)rows)[(first + row) * columns + column];
    return table;
}

/* The next rows of `array` after the `written` ones, which it advances. */
#define ENCODE_NEW_ROWS(writer, array, written)                                                    \
    encode_new_rows(writer, array, arrlenu(array), COLUMNS_OF(*(array)), &(written))

static Gcb__Table *encode_new_rows(struct profile_writer *writer, const void *rows, size_t count,
                                   size_t columns, size_t *written)
{
    size_t first = *written;
    *written = MIN(count, first + ROWS_PER_CHUNK);
    return encode_table(writer, rows, first, *written, columns);
}

static void encode_stacks(struct profile_writer *writer, const struct profile *profile,
                          Gcb__Chunk *chunk)
{
    size_t first = writer->written_stacks;
    chunk->stacks = ENCODE_NEW_ROWS(writer, profile->stacks, writer->written_stacks);
    size_t count = writer->written_stacks - first;
    for (size_t row = 0; row < count; row++)
        chunk->stacks->cells[count + row] = first + row - profile->stacks[first + row].caller;
}

/* The rows of processes that go into a chunk. */
struct process_changes {
    uint64_t *indexes; /* stb_ds arrays */
    struct process *rows;
};

static void add_if_changed(struct process_changes *changes, struct profile_writer *writer,
                           const struct profile *profile, size_t index)
{
    const struct process *process = &profile->processes[index];
    if (index == arrlenu(writer->written_processes))
        arrput(writer->written_processes, *process);
    else if (memcmp(process, &writer->written_processes[index], sizeof *process) == 0)
        return;
    writer->written_processes[index] = *process;
    arrput(changes->indexes, index);
    arrput(changes->rows, *process);
}

/* New rows, that of the chunk's interval if it has one, and some of the others in turn: all of them
 * for the last chunk of a recording. */
static void encode_processes(struct profile_writer *writer, const struct profile *profile,
                             const struct interval *interval, bool is_final, Gcb__Chunk *chunk)
{
    struct process_changes changes = {0};
    size_t known = arrlenu(writer->written_processes);
    for (size_t i = 0; i < known && (is_final || i < PROCESSES_RECHECKED_PER_CHUNK); i++)
        add_if_changed(&changes, writer, profile, writer->next_rechecked_process++ % known);
    for (size_t i = known; i < arrlenu(profile->processes); i++)
        add_if_changed(&changes, writer, profile, i);
    if (interval)
        add_if_changed(&changes, writer, profile, interval->usage.process);

    size_t count = chunk->n_process_indexes = arrlenu(changes.rows);
    chunk->process_indexes = encode_table(writer, changes.indexes, 0, count, 1)->cells;
    chunk->processes = encode_table(writer, changes.rows, 0, count, COLUMNS_OF(*changes.rows));
    arrfree(changes.indexes);
    arrfree(changes.rows);
}

static Gcb__Interval *encode_interval(struct profile_writer *writer,
                                      const struct interval *interval)
{
#define ENCODE(array)                                                                              \
    encode_table(writer, interval->array, 0, arrlenu(interval->array),                             \
                 COLUMNS_OF(*interval->array)),
    Gcb__Table *tables[] = {
        encode_table(writer, &interval->usage, 0, 1, COLUMNS_OF(interval->usage)),
        INTERVAL_ARRAYS(ENCODE)};
#undef ENCODE
    Gcb__Interval *message = scratch(writer, 1, sizeof *message);
    gcb__interval__init(message);
    message->n_tables = COUNT_OF(tables);
    message->tables = memcpy(scratch(writer, 1, sizeof tables), tables, sizeof tables);
    return message;
}

/* The file is begun only with a frame in hand, so that a kill is unlikely to leave it empty. */
static bool write_frame(struct profile_writer *writer, const void *frame, size_t frame_bytes)
{
    if (!writer->file && (writer->file = fopen(writer->path, "wbe")))
        fwrite(&current_file_header, sizeof current_file_header, 1, writer->file);
    return writer->file && fwrite(frame, frame_bytes, 1, writer->file) == 1 &&
           fflush(writer->file) == 0;
}

static bool write_chunk(struct profile_writer *writer, const Gcb__Chunk *chunk)
{
    size_t packed_bytes = gcb__chunk__get_packed_size(chunk);
    uint8_t *packed = scratch(writer, packed_bytes, 1);
    gcb__chunk__pack(chunk, packed);
    size_t room_bytes = ZSTD_compressBound(packed_bytes);
    void *frame = scratch(writer, room_bytes, 1);
    size_t frame_bytes =
        ZSTD_compress2(writer->compressor, frame, room_bytes, packed, packed_bytes);
    bool ok = !ZSTD_isError(frame_bytes) && write_frame(writer, frame, frame_bytes);
    arreach (part, writer->scratch)
        free(*part);
    arrfree(writer->scratch);
    return ok;
}

/* Fills `chunk` with the next part of the tables; each comes only after all that it refers to.
 * Returns true if that was the last part. */
static bool encode_tables(struct profile_writer *writer, const struct profile *profile,
                          Gcb__Chunk *chunk)
{
    chunk->strings = profile->strings + writer->written_strings;
    chunk->n_strings = MIN(arrlenu(profile->strings) - writer->written_strings, STRINGS_PER_CHUNK);
    writer->written_strings += chunk->n_strings;
    if (writer->written_strings < arrlenu(profile->strings))
        return false;
    chunk->frames = ENCODE_NEW_ROWS(writer, profile->frames, writer->written_frames);
    if (writer->written_frames < arrlenu(profile->frames))
        return false;
    encode_stacks(writer, profile, chunk);
    chunk->gaps = ENCODE_NEW_ROWS(writer, profile->gaps, writer->written_gaps);
    return writer->written_stacks == arrlenu(profile->stacks);
}

static bool write_chunks(struct profile_writer *writer, const struct profile *profile,
                         const struct interval *intervals, size_t count)
{
    for (size_t next = 0;;) {
        Gcb__Chunk chunk = GCB__CHUNK__INIT;
        chunk.number = ++writer->written_chunks;
        bool has_all_tables = encode_tables(writer, profile, &chunk);
        Gcb__Interval *interval;
        if (has_all_tables && next < count) {
            interval = encode_interval(writer, &intervals[next++]);
            chunk.intervals = &interval;
            chunk.n_intervals = 1;
        }
        bool is_last = has_all_tables && next == count;
        struct session session = profile->session;
        session.is_finished &= is_last;
        if (has_all_tables)
            encode_processes(writer, profile, chunk.n_intervals ? &intervals[next - 1] : NULL,
                             session.is_finished, &chunk);
        chunk.session = encode_table(writer, &session, 0, 1, COLUMNS_OF(session));
        if (!write_chunk(writer, &chunk))
            return false;
        if (is_last)
            return true;
    }
}

bool profile_writer_append(struct profile_writer *writer, const struct profile *profile,
                           const struct interval *intervals, size_t count, struct error *err)
{
    if (!write_chunks(writer, profile, intervals, count))
        return error_set(err, "cannot write %s: %s", writer->path, strerror(errno));
    return true;
}

void profile_writer_close(struct profile_writer *writer)
{
    if (!writer)
        return;
    if (writer->file)
        fclose(writer->file);
    ZSTD_freeCCtx(writer->compressor);
    arrfree(writer->written_processes);
    free(writer->path);
    free(writer);
}

bool profile_save(const struct profile *profile, const char *path, struct error *err)
{
    struct profile_writer *writer = profile_writer_open(path, err);
    bool ok = writer && profile_writer_append(writer, profile, profile->intervals,
                                              arrlenu(profile->intervals), err);
    profile_writer_close(writer);
    return ok;
}
