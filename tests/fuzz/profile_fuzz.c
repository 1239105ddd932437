/* An input is a profile. It is read, and then shown in the view that its size picks.
 * Most mutations are made inside a chunk, which then gets a fresh checksum. */
#include "fuzz.h"

#include "analysis/spread.h"
#include "base/containers.h"
#include "base/macros.h"
#include "output/json/report.h"
#include "output/text/report.h"
#include "profile/encoding.h"
#include "profile/file.h"

#include <string.h>
#include <zstd.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    struct profile profile;
    struct error err;
    if (!profile_parse(&profile, bytes, size, "input", &err))
        return 0;
    spread_profile(&profile);
    FILE *out = fopen("/dev/null", "w");
    size_t view = size % (VIEW_COUNT + 1);
    struct report_options options = {.view = view % VIEW_COUNT,
                                     .format = view == VIEW_COUNT ? REPORT_JSON : REPORT_TEXT};
    options.selection.from_ns = size % 5 ? 0 : profile.session.wall_ns / 2;
    struct analysis analysis;
    if (analysis_run(&analysis, &profile, &options.selection, &err)) {
        if (options.format == REPORT_JSON)
            report_json_write(out, &analysis, &options);
        else
            report_text_write(out, 80, &analysis, &options, &err);
        analysis_free(&analysis);
    }
    fclose(out);
    profile_free(&profile);
    return 0;
}

enum { MAX_PACKED_BYTES = 1 << 20 };

static size_t below(size_t bound)
{
    return (size_t)random() * bound >> 31;
}

/* Changing a number's width moves every length around it, which no mutation of bytes would do. */
static void mutate_table(Gcb__Table *table)
{
    if (!table || !table->n_cells)
        return;
    uint64_t *cell = &table->cells[below(table->n_cells)];
    const uint64_t values[] = {0,
                               below(8),
                               *cell + 1,
                               *cell - 1,
                               1ULL << below(64),
                               UINT64_MAX,
                               table->cells[below(table->n_cells)]};
    if (below(16))
        *cell = values[below(COUNT_OF(values))];
    else
        table->n_cells = 0;
}

static size_t mutate_chunk(uint8_t *packed, size_t size)
{
    Gcb__Chunk *chunk = below(4) ? gcb__chunk__unpack(NULL, size, packed) : NULL;
    if (!chunk)
        return LLVMFuzzerMutate(packed, size, MIN(size + 64, MAX_PACKED_BYTES));
    Gcb__Table *tables[16] = {chunk->session, chunk->frames, chunk->stacks, chunk->processes};
    size_t count = 4;
    for (size_t i = 0; chunk->n_intervals && i < MIN(chunk->intervals[0]->n_tables, 12); i++)
        tables[count++] = chunk->intervals[0]->tables[i];
    mutate_table(tables[below(count)]);
    if (gcb__chunk__get_packed_size(chunk) <= MAX_PACKED_BYTES)
        size = gcb__chunk__pack(chunk, packed);
    gcb__chunk__free_unpacked(chunk, NULL);
    return size;
}

size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t max_size, unsigned seed)
{
    static uint8_t packed[MAX_PACKED_BYTES], frame[ZSTD_COMPRESSBOUND(MAX_PACKED_BYTES)];
    srandom(seed);
    size_t start = 0, old_bytes = 0, frames = 0;
    for (size_t at = sizeof(struct file_header), length; at < size; at += length) {
        length = ZSTD_findFrameCompressedSize(bytes + at, size - at);
        if (ZSTD_isError(length))
            break;
        if (below(++frames) == 0)
            start = at, old_bytes = length;
    }
    size_t packed_bytes = ZSTD_decompress(packed, sizeof packed, bytes + start, old_bytes);
    if (!packed_bytes || ZSTD_isError(packed_bytes) || below(16) == 0)
        return LLVMFuzzerMutate(bytes, size, max_size);

    ZSTD_CCtx *zstd = ZSTD_createCCtx();
    ZSTD_CCtx_setParameter(zstd, ZSTD_c_checksumFlag, 1);
    size_t new_bytes =
        ZSTD_compress2(zstd, frame, sizeof frame, packed, mutate_chunk(packed, packed_bytes));
    ZSTD_freeCCtx(zstd);
    if (size - old_bytes + new_bytes > max_size)
        return LLVMFuzzerMutate(bytes, size, max_size);
    memmove(bytes + start + new_bytes, bytes + start + old_bytes, size - start - old_bytes);
    memcpy(bytes + start, frame, new_bytes);
    return size - old_bytes + new_bytes;
}
