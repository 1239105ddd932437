/* An input is what the program $FUZZ_PROGRAM writes into the memory that it shares: a series of
 * `struct store`, each followed by its bytes. A store of no bytes ends an interval.
 * Whatever the recorder makes of that must be something that the profile's reader accepts. */
#include "fuzz.h"

#include "base/containers.h"
#include "base/macros.h"
#include "profile/validate.h"
#include "record/image.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

struct store {
    uint32_t offset;
    uint32_t size_bytes;
};

static void check_interval(void *context, struct interval *interval)
{
    REQUIRE(interval_is_valid(context, interval));
}

static void replay(struct image_context *context, struct image *image, int memory,
                   const uint8_t *bytes, size_t size)
{
    struct store store;
    while (size >= sizeof store) {
        memcpy(&store, bytes, sizeof store);
        size_t offset = store.offset % sizeof(struct shared_domain);
        size_t count = MIN(store.size_bytes, size - sizeof store);
        REQUIRE(pwrite(memory, bytes + sizeof store,
                       MIN(count, sizeof(struct shared_domain) - offset), (off_t)offset) >= 0);
        if (count == 0)
            image_end_interval(context, image);
        bytes += sizeof store + count;
        size -= sizeof store + count;
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static struct binaries binaries;
    if (!binaries.all) {
        const char *program = getenv("FUZZ_PROGRAM");
        REQUIRE(program && !binaries_get(&binaries, open(program, O_RDONLY), NULL, true)->refusal);
    }
    /* Its cache belongs to the last input's profile. */
    struct binary *binary = binaries.all[0];
    memset(binary->site_stacks, 0,
           (binary->plan->frame_count + binary->plan->block_count) * sizeof *binary->site_stacks);

    struct profile profile;
    profile_init(&profile);
    arrput(profile.processes, (struct process){0});
    struct image_context context = {.builder = {.profile = &profile, .binaries = &binaries},
                                    .on_interval = check_interval,
                                    .sink_context = &profile};
    struct image *image = memory_zeroed(1, sizeof *image);
    *image = (struct image){.pidfd = -1, .is_gone = true, .runtime = binary, .counts_lines = true};

    int memory = memfd_create("input", MFD_ALLOW_SEALING);
    REQUIRE(!ftruncate(memory, sizeof(struct shared_domain)) &&
            !fcntl(memory, F_ADD_SEALS, F_SEAL_SHRINK));
    image_add_domain(&context, image, memory, 0);
    REQUIRE(image->domains);
    replay(&context, image, memory, bytes, size);
    image_finish(&context, image);
    close(memory);

    REQUIRE(process_is_valid(&profile, &profile.processes[0]));
    REQUIRE(!getenv("FUZZ_INPUTS_ARE_SOUND") || !profile.processes[0].reason);
    profile_free(&profile);
    return 0;
}
