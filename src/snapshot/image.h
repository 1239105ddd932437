/* gcblame's own image of the copy's memory, which a walk can write its marks into. It is read a
 * piece at a time, when first touched, and the copy then gives that piece up: so the two together
 * hold the heap once, and the program stops paying to keep the copy's pages apart from its own. */
#pragma once

#include "ptrace/copy.h"
#include "snapshot/subject.h"

enum {
    PIECE_BYTES = 64 * SMALLEST_PAGE_BYTES,
    PIECES_PER_TABLE = 1 << 15,
    IMAGE_TABLES = (1ULL << 48) / PIECE_BYTES / PIECES_PER_TABLE,
};

/* Each mask has a bit for each page. */
struct piece {
    uint64_t loaded_heap_pages; /* 0 until it is loaded */
    uintptr_t shift;            /* from an address in the copy to the same in the image */
    uint64_t pages, heap_pages;
    bool is_loaded;
};

struct image {
    struct process_copy *copy;
    struct piece *tables[IMAGE_TABLES];
    struct mirror {
        uint64_t start, end;
        void *bytes;
    } * mirrors;             /* stb_ds array */
    uint64_t (*unneeded)[2]; /* stb_ds array: for copy_release */
    uint64_t loading_ns;     /* so far */
    bool has_failed;         /* the copy is gone, and zeros were read instead */
};

struct image *image_open(struct process_copy *copy, const struct subject *subject);
void image_close(struct image *image);

/* NULL if nothing is near. */
static inline struct piece *image_piece(const struct image *image, uint64_t address)
{
    uint64_t number = address / PIECE_BYTES;
    struct piece *table =
        number / PIECES_PER_TABLE < IMAGE_TABLES ? image->tables[number / PIECES_PER_TABLE] : NULL;
    return table ? &table[number % PIECES_PER_TABLE] : NULL;
}

static inline bool image_has_page(uint64_t pages, uint64_t address)
{
    return pages >> (address % PIECE_BYTES / SMALLEST_PAGE_BYTES) & 1;
}

/* NULL unless all are in the program's own writable memory; or, with `in_heap`, where blocks can
 * be. */
uint64_t *image_load(struct image *image, uint64_t address, size_t words, bool in_heap);

/* The same for the heap, but quick for a few words that have been loaded. */
static inline uint64_t *image_heap_words(struct image *image, uint64_t address, size_t words)
{
    const struct piece *piece = image_piece(image, address);
    if (piece && image_has_page(piece->loaded_heap_pages, address) &&
        address % SMALLEST_PAGE_BYTES + words * sizeof(uint64_t) <= SMALLEST_PAGE_BYTES)
        return (uint64_t *)(address + piece->shift);
    return piece && image_has_page(piece->heap_pages, address)
               ? image_load(image, address, words, true)
               : NULL;
}

/* 0 if there is none. */
uint64_t image_word(struct image *image, uint64_t address);

/* Reads within one piece of any memory, and loads nothing. */
bool image_peek(struct image *image, uint64_t address, void *out, size_t size_bytes);
