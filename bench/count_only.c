/* Usage: count-only PROGRAM COPY
 *
 * Makes a copy of an OCaml executable in which each inline allocation site calls a trampoline that
 * bumps its counter, and nothing else happens: no start-up, samples, C calls or recorder. Tight
 * loops, large sites and plugins are left out. So the copy shows what such counting costs alone. */
#include "arch/x86_64/encode.h"
#include "base/page_size.h"
#include "plan/binaries.h"

#include <err.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

enum { FEWEST_WORDS = 2, MOST_WORDS = 9, SLOT_BYTES = 64 };

/* The rest of the last page of code is loaded too. */
static uint32_t trampoline_for(const struct plan *plan, unsigned words)
{
    return roundup(plan->code_end, SLOT_BYTES) + (words - FEWEST_WORDS) * SLOT_BYTES;
}

/* Makes room after the program's data, and returns its address. */
static uint32_t add_counters(uint8_t *file, const struct plan *plan)
{
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)file;
    Elf64_Phdr *segments = (Elf64_Phdr *)(file + header->e_phoff);
    uint32_t counters = roundup(plan->loaded_end, page_bytes());
    for (Elf64_Phdr *it = segments; it < segments + header->e_phnum; it++)
        if (it->p_type == PT_LOAD && it->p_vaddr + it->p_memsz == plan->loaded_end)
            it->p_memsz = counters + 2 * plan_countdown_count(plan) - it->p_vaddr;
    return counters;
}

/* In position-independent OCaml code, r10 is as free as r11. */
static void write_trampoline(uint8_t *at, const uint8_t *code, uint32_t counters_offset,
                             unsigned words, uint8_t young_limit_offset)
{
    at = encode_distance(ENCODE(at, 0x4c, 0x8d, 0x15), (uintptr_t)code); /* lea code(%rip), %r10 */
    at = ENCODE(at, 0x44, 0x8b, 0x1c, 0x24);                             /* mov (%rsp), %r11d */
    at = ENCODE(at, 0x45, 0x29, 0xd3);                                   /* sub %r10d, %r11d */
    at = ENCODE(at, 0x41, 0xc1, 0xeb, COUNTDOWN_SHIFT);                  /* shr */
    at = ENCODE(at, 0x66, 0x43, 0xff, 0x8c, 0x5a); /* decw offset(%r10, %r11, 2) */
    at = encode_subtract(encode_int32(at, (int32_t)counters_offset), words);
    ENCODE(encode_compare_with_limit(at, REGISTER_R15, young_limit_offset), OPCODE_RETURN);
}

int main(int argc, char **argv)
{
    if (argc != 3)
        errx(2, "usage: count-only PROGRAM COPY");
    int program = open(argv[1], O_RDONLY);
    struct binaries binaries = {0};
    const struct binary *binary = binaries_get(&binaries, program, NULL, true);
    if (binary->refusal)
        errx(1, "%s: %s", argv[1], binary->refusal);
    const struct plan *plan = binary->plan;
    size_t size = (size_t)binary->identity.st_size;
    uint8_t *file = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE, program, 0);
    if (file == MAP_FAILED)
        err(1, "%s", argv[1]);

    if (trampoline_for(plan, MOST_WORDS + 1) > roundup(plan->code_end, page_bytes()))
        errx(1, "%s has no room after its code", argv[1]);
    uint8_t *code = file + binary->file.code_offset;
    uint32_t counters = add_counters(file, plan);
    for (unsigned words = FEWEST_WORDS; words <= MOST_WORDS; words++)
        write_trampoline(code + (trampoline_for(plan, words) - plan->code_start), code,
                         counters - plan->code_start, words,
                         (uint8_t)binary->layout->state.young_limit);
    const struct plan_site *sites = plan_sites(plan);
    for (const struct plan_site *site = sites; site < sites + plan->site_count; site++)
        if (plan_trampolines(plan)[site->trampoline].form == SITE_INLINE && !site->loop &&
            site->words <= MOST_WORDS)
            encode_transfer(code + (site->address - plan->code_start), site->patch_bytes,
                            OPCODE_CALL, site->address, trampoline_for(plan, site->words));

    int copy = open(argv[2], O_WRONLY | O_CREAT | O_TRUNC, 0777);
    if (write(copy, file, size) != (ssize_t)size)
        err(1, "%s", argv[2]);
    binaries_free(&binaries);
    return 0;
}
