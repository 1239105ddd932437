#include "snapshot/image.h"

#include "base/clock.h"
#include "base/containers.h"
#include "heap/pages.h"

#include <string.h>
#include <sys/uio.h>

enum { HUGE_PAGE_BYTES = 2 << 20, PIECES_PER_RELEASE = 32 };

static struct piece *make_piece(struct image *image, uint64_t address)
{
    struct piece **table = &image->tables[address / PIECE_BYTES / PIECES_PER_TABLE];
    if (!*table)
        *table = memory_zeroed(PIECES_PER_TABLE, sizeof **table);
    return image_piece(image, address);
}

/* Those of the range that are in the piece at `start`. */
static uint64_t pages_within(uint64_t start, uint64_t from, uint64_t to)
{
    uint64_t first = (MAX(from, start) - start) / SMALLEST_PAGE_BYTES;
    uint64_t last = (MIN(to, start + PIECE_BYTES) - 1 - start) / SMALLEST_PAGE_BYTES;
    return UINT64_MAX << first & UINT64_MAX >> (63 - last);
}

static void add_heap(struct image *image, uint64_t from, uint64_t to)
{
    struct piece *piece;
    for (uint64_t at = from - from % PIECE_BYTES;
         from < to && at < to && (piece = image_piece(image, at)); at += PIECE_BYTES)
        piece->heap_pages |= piece->pages & pages_within(at, from, to);
}

/* Mappings that lie near each other have one mirror, so that a piece has one, and a block that
 * spans two stays whole. */
static void add_mappings(struct image *image)
{
    arreach (mapping, image->copy->mappings) {
        if (mapping->is_shared || mapping->end / PIECE_BYTES / PIECES_PER_TABLE >= IMAGE_TABLES)
            continue;
        uint64_t start = mapping->start - mapping->start % HUGE_PAGE_BYTES;
        if (!image->mirrors || start > arrlast(image->mirrors).end)
            arrput(image->mirrors, (struct mirror){.start = start});
        arrlast(image->mirrors).end = roundup(mapping->end, HUGE_PAGE_BYTES);
        for (uint64_t at = mapping->start - mapping->start % PIECE_BYTES; at < mapping->end;
             at += PIECE_BYTES)
            make_piece(image, at)->pages |= pages_within(at, mapping->start, mapping->end);
    }
}

static void add_chunks(struct image *image, const struct subject *subject)
{
    enum { MOST_CHUNKS = 1 << 24 };
    uint64_t chunk = subject_word(subject, subject_find(subject, HEAP_CHUNKS, NULL));
    for (int count = 0; chunk && count < MOST_CHUNKS; count++) {
        uint64_t head = chunk - subject->heap->chunk_head_bytes;
        add_heap(image, chunk, chunk + subject_word(subject, head + CHUNK_SIZE * sizeof head));
        chunk = subject_word(subject, head + CHUNK_NEXT * sizeof head);
    }
    uint64_t domain = subject_word(subject, subject_symbol(subject, SYMBOL_STATE));
    add_heap(image, SUBJECT_STATE(subject, domain, young_start),
             SUBJECT_STATE(subject, domain, young_end));
}

struct image *image_open(struct process_copy *copy, const struct subject *subject)
{
    struct image *image = memory_zeroed(1, sizeof *image);
    image->copy = copy;
    add_mappings(image);
    if (subject->heap->chunk_head_bytes)
        add_chunks(image, subject);
    else
        arreach (mapping, copy->mappings)
            add_heap(image, mapping->start, mapping->end);
    return image;
}

void image_close(struct image *image)
{
    arreach (mirror, image->mirrors)
        pages_free(mirror->bytes, mirror->end - mirror->start);
    for (size_t i = 0; i < IMAGE_TABLES; i++)
        free(image->tables[i]);
    arrfree(image->mirrors);
    arrfree(image->unneeded);
    free(image);
}

static uintptr_t shift_at(struct image *image, uint64_t address)
{
    struct mirror *mirror = image->mirrors;
    while (address >= mirror->end)
        mirror++;
    if (!mirror->bytes)
        mirror->bytes = pages_resize(NULL, 0, mirror->end - mirror->start);
    return (uintptr_t)mirror->bytes - mirror->start;
}

/* Twice as quick as /proc/PID/mem. Pages that the copy did not inherit stay as they are. */
static bool read_copy(struct image *image, uint64_t address, void *out, size_t size_bytes)
{
    struct iovec local = {out, size_bytes}, remote = {(void *)address, size_bytes};
    if (process_vm_readv(image->copy->space.pid, &local, 1, &remote, 1, 0) == (ssize_t)size_bytes ||
        address_space_read(&image->copy->space, address, out, size_bytes))
        return true;
    image->has_failed |= !address_space_exists(&image->copy->space);
    return false;
}

static void load_piece(struct image *image, struct piece *piece, uint64_t start)
{
    uint64_t began_ns = clock_now_ns();
    piece->shift = shift_at(image, start);
    for (uint64_t at = start, end; at < start + PIECE_BYTES; at = end + SMALLEST_PAGE_BYTES) {
        for (end = at; end < start + PIECE_BYTES && image_has_page(piece->pages, end);)
            end += SMALLEST_PAGE_BYTES;
        if (end > at && read_copy(image, at, (void *)(at + piece->shift), end - at))
            memcpy(arraddnptr(image->unneeded, 1), (uint64_t[2]){at, end - at},
                   sizeof *image->unneeded);
    }
    piece->is_loaded = true;
    piece->loaded_heap_pages = piece->heap_pages;
    if (arrlen(image->unneeded) >= PIECES_PER_RELEASE) {
        copy_release(image->copy, image->unneeded, arrlenu(image->unneeded));
        arrfree(image->unneeded);
    }
    image->loading_ns += clock_now_ns() - began_ns;
}

uint64_t *image_load(struct image *image, uint64_t address, size_t words, bool in_heap)
{
    uint64_t end = address + MAX(words, 1) * sizeof(uint64_t),
             first = address - address % PIECE_BYTES;
    if (end < address || address % sizeof(uint64_t))
        return NULL;
    for (uint64_t at = first; at < end; at += PIECE_BYTES) {
        const struct piece *piece = image_piece(image, at);
        if (!piece ||
            pages_within(at, address, end) & ~(in_heap ? piece->heap_pages : piece->pages))
            return NULL;
    }
    for (uint64_t at = first; at < end; at += PIECE_BYTES)
        if (!image_piece(image, at)->is_loaded)
            load_piece(image, image_piece(image, at), at);
    return (uint64_t *)(address + image_piece(image, address)->shift);
}

uint64_t image_word(struct image *image, uint64_t address)
{
    const uint64_t *word = image_load(image, address, 1, false);
    return word ? *word : 0;
}

bool image_peek(struct image *image, uint64_t address, void *out, size_t size_bytes)
{
    const struct piece *piece = image_piece(image, address);
    if (!piece || !piece->is_loaded || !image_has_page(piece->pages, address))
        return read_copy(image, address, out, size_bytes);
    if (address % PIECE_BYTES + size_bytes > PIECE_BYTES)
        return false;
    memcpy(out, (void *)(address + piece->shift), size_bytes);
    return true;
}
