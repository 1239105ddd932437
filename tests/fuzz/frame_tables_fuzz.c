/* An input is an executable or a plugin. It is planned, and then each of its sites is named. */
#include "fuzz.h"

#include "base/containers.h"
#include "collect/stack_builder.h"
#include "profile/validate.h"

#include <sys/mman.h>
#include <unistd.h>

/* The agent trusts the plan: it writes where the plan says. */
static void check_plan(const struct plan *plan)
{
    for (uint32_t i = 0; i < plan->site_count; i++) {
        const struct plan_site *site = &plan_sites(plan)[i];
        REQUIRE(site->address >= plan->code_start &&
                site->address <= plan->code_end - site->patch_bytes);
        REQUIRE(site->trampoline < plan->trampoline_count && site->loop <= plan->loop_count);
        REQUIRE(site->frame < plan->frame_count);
        REQUIRE(site->first_block + site->block_count <= plan->block_count);
    }
}

static void name_sites(const struct binaries *binaries, const struct plan *plan)
{
    struct profile profile;
    profile_init(&profile);
    struct stack_builder builder = {.profile = &profile, .binaries = binaries};
    for (uint32_t i = 0; i < plan->frame_count; i++)
        for (unsigned block = 0; stack_builder_site(&builder, plan->first_frame_id + i, block);)
            block++;
    for (size_t i = 1; i < arrlenu(profile.frames); i++)
        REQUIRE(frame_is_valid(&profile, &profile.frames[i]));
    stack_builder_free(&builder);
    profile_free(&profile);
}

/* `runtime` is NULL for an executable. Returns false if the file was refused. */
static bool read_binary(int file, const struct runtime_layout *runtime)
{
    struct binaries binaries = {0};
    const struct binary *binary = binaries_get(&binaries, file, runtime, true);
    bool is_accepted = !binary->refusal;
    if (is_accepted) {
        check_plan(binary->plan);
        name_sites(&binaries, binary->plan);
    }
    binaries_free(&binaries);
    return is_accepted;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    int file = memfd_create("input", 0);
    REQUIRE(write(file, bytes, size) == (ssize_t)size);
    if (!read_binary(file, NULL)) {
        /* The newest and the oldest differ in how they store locations. */
        read_binary(file, &runtime_layouts[0]);
        read_binary(file, &runtime_layouts[runtime_layout_count - 1]);
    }
    close(file);
    return 0;
}
