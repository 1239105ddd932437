#include "agent/cpu/sample.h"

#include <fcntl.h>

/* A domain's CPU ring has many writers. */
struct cpu_writer {
    atomic_bool is_busy;
    uint64_t written_bytes;
};

DOMAIN_LOCAL(struct cpu_writer, writer_of)

/* Threads of one domain are sampled at the same tick, so they do meet here, for the time of a copy.
 * One that is held up for longer costs the others their samples, and never their progress. */
static bool push(struct domain *domain, const void *record, size_t record_bytes, const void *items,
                 size_t item_count)
{
    enum { MAX_TRIES = 4096 };
    struct cpu_writer *writer = writer_of(domain);
    for (int tries = 0; atomic_exchange(&writer->is_busy, true); tries++)
        if (tries == MAX_TRIES)
            return false;
    bool is_sent = ring_push(&domain->shared->cpu.ring, &writer->written_bytes, record,
                             record_bytes, items, item_count * sizeof(uint64_t));
    writer->is_busy = false;
    return is_sent;
}

static bool send_object(struct watched_thread *thread, const struct host_code *code)
{
    struct cpu_workspace *workspace = thread->workspace;
    const char *name = code->object.path;
    memset(workspace->path, 0, sizeof workspace->path);
    if (*name)
        strncpy(workspace->path, name, sizeof workspace->path - 1);
    else
        host_program_path(workspace->path, sizeof workspace->path);
    bool has_file = system_call(SYS_newfstatat, AT_FDCWD, *name ? name : HOST_EXECUTABLE,
                                &workspace->file, 0) == 0;
    struct cpu_object_record record = {
        .type = CPU_RECORD_OBJECT,
        .item_count = (uint32_t)(strlen(workspace->path) / sizeof(uint64_t) + 1),
        .start = code->start,
        .end = code->end,
        .bias = code->object.bias,
        .device = has_file ? workspace->file.st_dev : 0,
        .inode = has_file ? workspace->file.st_ino : 0,
        .modified_ns = has_file ? cpu_modified_ns(&workspace->file) : 0,
    };
    return push(thread->domain, &record, sizeof record, workspace->path, record.item_count);
}

static void announce(void *context, const struct host_code *code)
{
    struct watched_thread *thread = context;
    struct cpu_workspace *workspace = thread->workspace;
    struct announced_object found = {code->start, code->end, code->unwind_index};
    for (size_t i = 0; i < workspace->announced_count; i++) {
        const struct announced_object *old = &workspace->announced[i];
        if (memcmp(old, &found, sizeof found) == 0)
            return;
        if (old->start < found.end && found.start < old->end) /* it was unloaded */
            workspace->announced_count = 0;
    }
    workspace->announced_count %= COUNT_OF(workspace->announced);
    if (send_object(thread, code))
        workspace->announced[workspace->announced_count++] = found;
    else
        workspace->has_lost_object = true;
}

void cpu_sample_take(struct watched_thread *thread, const ucontext_t *context, uint64_t weight)
{
    uint64_t start_ns = host_now_ns();
    struct domain *domain = thread->domain;
    struct cpu_workspace *workspace = thread->workspace;
    if (workspace->announced_to != domain)
        workspace->announced_count = 0;
    workspace->announced_to = domain;
    workspace->has_lost_object = false;

    struct unwinder *unwinder = &workspace->unwinder;
    unwinder->on_object = announce;
    unwinder->context = thread;
    unwind(unwinder, context);
    struct cpu_sample_record record = {
        .type = CPU_RECORD_SAMPLE,
        .item_count = unwinder->count,
        .weight = weight,
        .activity = (uint32_t)thread->activity,
        .is_in_agent = unwinder->is_in_agent || thread->activity == CPU_IN_AGENT,
        .is_cut = unwinder->is_cut,
    };
    if (workspace->has_lost_object ||
        !push(domain, &record, sizeof record, unwinder->items, unwinder->count))
        domain->shared->cpu.lost_samples++;
    if (thread->activity == CPU_IN_PROGRAM)
        domain->shared->cpu.sampling_ns += host_short_work_cpu_ns(start_ns);
}
