/* An input is what the program $FUZZ_PROGRAM writes into the memory that it shares: a series of
 * `struct store`, each followed by its bytes. A store of no bytes ends an interval.
 * Whatever the recorder makes of that must be something that the profile's reader accepts. */
#include "fuzz.h"

#include "base/containers.h"
#include "base/macros.h"
#include "collect/process_reader.h"
#include "profile/validate.h"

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

static void replay(struct reader_context *context, struct process_reader *reader, int memory,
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
            process_reader_end_interval(context, reader);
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
    struct binary *binary = binaries.all[0];

    struct profile profile;
    profile_init(&profile);
    arrput(profile.processes, (struct process){0});
    struct reader_context context = {.builder = {.profile = &profile, .binaries = &binaries},
                                     .on_interval = check_interval,
                                     .sink_context = &profile};
    struct process_reader *reader = memory_zeroed(1, sizeof *reader);
    *reader = (struct process_reader){
        .pidfd = -1, .is_gone = true, .runtime = binary, .counts_lines = true};

    int memory = memfd_create("input", MFD_ALLOW_SEALING);
    REQUIRE(!ftruncate(memory, sizeof(struct shared_domain)) &&
            !fcntl(memory, F_ADD_SEALS, F_SEAL_SHRINK));
    process_reader_add_domain(&context, reader, memory, 0);
    REQUIRE(reader->domains);
    replay(&context, reader, memory, bytes, size);
    process_reader_finish(&context, reader);
    close(memory);
    stack_builder_free(&context.builder);

    REQUIRE(process_is_valid(&profile, &profile.processes[0]));
    REQUIRE(!getenv("FUZZ_INPUTS_ARE_SOUND") || !profile.processes[0].reason);
    profile_free(&profile);
    return 0;
}
