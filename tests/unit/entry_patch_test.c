/* Functions are patched in this process, and then called. */
#include "arch/planning.h"
#include "base/macros.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <string.h>
#include <sys/mman.h>

enum { SLOT = 1024, AREA_BYTES = 4096 };

typedef int function(int);

struct sample {
    const char *code;
    size_t size;
    int for_zero, for_five;
};

#define SAMPLE(code, for_zero, for_five)                                                           \
    {                                                                                              \
        code, sizeof code - 1, for_zero, for_five                                                  \
    }

#if defined(__x86_64__)
static const struct sample movable[] = {
    SAMPLE("\x8d\x47\x01\x83\xc0\x02\xc3", 3, 8),                       /* lea, add */
    SAMPLE("\x85\xff\x74\x04\x8d\x47\x01\xc3\xb8\x09\0\0\0\xc3", 9, 6), /* a short jz */
    SAMPLE("\x8b\x05\x03\0\0\0\x01\xf8\xc3\x07\0\0\0", 7, 12),          /* a load by the pc */
    SAMPLE("\xe8\x03\0\0\0\x01\xf8\xc3\xb8\x04\0\0\0\xc3", 4, 9),       /* a call */
    SAMPLE("\xeb\x03\x90\x90\x90\x8d\x47\x02\xc3", 2, 7),               /* a short jmp */
};
static const struct sample fixed[] = {
    SAMPLE("\xff\xcf\x90\x90\x90\x79\xf9\xc3", 0, 0), /* loops back to its entry */
    SAMPLE("\xe3\x03\x90\x90\x90\xc3", 0, 0),         /* jrcxz has no long form */
    SAMPLE("\xff\xd7\x90\x90\x90\xc3", 0, 0),         /* a call that returns into the patch */
    SAMPLE("\x31\xc0\xc3", 0, 0),                     /* too short */
};
#else
static const struct sample movable[] = {
    SAMPLE("\x00\x0c\x00\x11\xc0\x03\x5f\xd6", 3, 8),                     /* add */
    SAMPLE("\x40\0\0\x34\x00\x04\x00\x11\xc0\x03\x5f\xd6", 0, 6),         /* cbz */
    SAMPLE("\x02\0\0\x14\x00\x04\x00\x11\xc0\x03\x5f\xd6", 0, 5),         /* b */
    SAMPLE("\x61\0\0\x10\x20\0\x40\xb9\xc0\x03\x5f\xd6\x07\0\0\0", 7, 7), /* adr */
};
static const struct sample fixed[] = {
    SAMPLE("\x00\x04\x00\x51\xe0\xff\xff\x35\xc0\x03\x5f\xd6", 0, 0), /* loops back to its entry */
    SAMPLE("\x40\0\0\x18\xc0\x03\x5f\xd6", 0, 0),                     /* loads a literal */
};
#endif

static function *original;

static int wrapper(int argument)
{
    return 100 + original(argument);
}

/* The code is linked at 16, so that the bias is no multiple of a page. */
static bool plan(struct entry_patch *out, const struct sample *sample, uint8_t *area)
{
    enum { LINKED_AT = 16 };
    memcpy(memset(area, 0xcc, AREA_BYTES), sample->code, sample->size);
    const struct span code = {area, LINKED_AT, SLOT, NULL};
    size_t code_bytes = sample->size;
    while (code_bytes > 4 && !memcmp(sample->code + code_bytes - 4, "\x07\0\0\0", 4))
        code_bytes -= 4;
    return entry_patch_plan(&code, LINKED_AT, code_bytes, out);
}

static void moved_instructions_do_what_they_did(void **state)
{
    (void)state;
    uint8_t *area = mmap(NULL, AREA_BYTES, PROT_READ | PROT_WRITE | PROT_EXEC,
                         MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (const struct sample *sample = movable; sample < movable + COUNT_OF(movable); sample++) {
        struct entry_patch entry;
        uint8_t patch[ENTRY_PATCH_MAX_BYTES];
        assert_true(plan(&entry, sample, area));
        original =
            entry_patch_write(area + SLOT, &entry, (uintptr_t)area - entry.address, wrapper, patch);
        memcpy(area, patch, entry.patch_bytes);
        code_was_written(area, AREA_BYTES);
        assert_int_equal(((function *)area)(0), 100 + sample->for_zero);
        assert_int_equal(((function *)area)(5), 100 + sample->for_five);
    }
    munmap(area, AREA_BYTES);
}

static void code_that_cannot_move_is_refused(void **state)
{
    (void)state;
    static uint8_t area[AREA_BYTES];
    for (const struct sample *sample = fixed; sample < fixed + COUNT_OF(fixed); sample++)
        assert_false(plan(&(struct entry_patch){0}, sample, area));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(moved_instructions_do_what_they_did),
        cmocka_unit_test(code_that_cannot_move_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
