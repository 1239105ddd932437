#include "symbols/lazy_data.h"

#include "base/macros.h"
#include "base/memory.h"

#include <fcntl.h>
#include <unistd.h>

/* What follows an address is read too, as far as any name is long. */
enum { PIECE_BYTES = 4096, LONGEST_NAME_BYTES = 512 };

static void read_piece(struct lazy_data *data, size_t piece)
{
    size_t start = piece * PIECE_BYTES;
    if (start >= data->span.size || data->is_piece_read[piece] || data->has_changed)
        return;
    data->is_piece_read[piece] = true;
    size_t size = MIN(PIECE_BYTES, data->span.size - start);
    struct stat now;
    data->has_changed = fstat(data->descriptor, &now) || now.st_size != data->identity.st_size ||
                        now.st_mtim.tv_sec != data->identity.st_mtim.tv_sec ||
                        now.st_mtim.tv_nsec != data->identity.st_mtim.tv_nsec ||
                        pread(data->descriptor, (uint8_t *)data->span.bytes + start, size,
                              (off_t)(data->file_offset + start)) != (ssize_t)size;
}

static void fill(struct span_source *source, uint64_t offset, size_t size)
{
    for (size_t piece = offset / PIECE_BYTES;
         piece <= (offset + size + LONGEST_NAME_BYTES) / PIECE_BYTES; piece++)
        read_piece((struct lazy_data *)source, piece);
}

struct lazy_data *lazy_data_open(const struct elf_file *file, int descriptor)
{
    const Elf64_Phdr *segment = elf_file_data_segment(file);
    if (!segment || !elf_file_holds_pointers_in_place(file))
        return NULL;
    struct lazy_data *data = memory_zeroed(1, sizeof *data);
    *data = (struct lazy_data){
        .source = {fill},
        .span = {memory_zeroed(segment->p_filesz + 1, 1), segment->p_vaddr, segment->p_filesz,
                 &data->source},
        .descriptor = fcntl(descriptor, F_DUPFD_CLOEXEC, 0),
        .file_offset = segment->p_offset,
        .is_piece_read = memory_zeroed(segment->p_filesz / PIECE_BYTES + 1, sizeof(bool)),
    };
    fstat(descriptor, &data->identity);
    return data;
}

void lazy_data_close(struct lazy_data *data)
{
    close(data->descriptor);
    free((void *)data->span.bytes);
    free(data->is_piece_read);
    free(data);
}
