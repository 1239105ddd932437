#include "snapshot/room.h"

#include "base/macros.h"
#include "base/memory.h"
#include "base/procfs.h"

#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

/* The two versions of control groups. */
static const struct group_files {
    const char *controller, *folder, *limit, *usage, *reclaimable;
} versions[] = {
    {"0::", "", "memory.max", "memory.current", "inactive_file"},
    {":memory:", "/memory", "memory.limit_in_bytes", "memory.usage_in_bytes",
     "total_inactive_file"},
};

static void limit_to(struct room *room, uint64_t limit_bytes, uint64_t used_bytes, const char *name)
{
    uint64_t left_bytes = limit_bytes - MIN(used_bytes, limit_bytes);
    if (left_bytes < room->bytes)
        *room = (struct room){left_bytes, name};
}

static void limit_by_group(struct room *room, const char *folder, const struct group_files *files)
{
    uint64_t limit_bytes = strtoull(procfs_read("%s/%s", folder, files->limit).text, NULL, 10);
    if (!limit_bytes) /* "max", or no such file */
        return;
    uint64_t used_bytes = strtoull(procfs_read("%s/%s", folder, files->usage).text, NULL, 10);
    struct procfs_text statistics = procfs_read("%s/memory.stat", folder);
    uint64_t cached_bytes = (uint64_t)procfs_number(&statistics, files->reclaimable);
    limit_to(room, limit_bytes, used_bytes - MIN(cached_bytes, used_bytes),
             "under the limit of the container or control group");
}

/* A container may see only its own group, at the top; going up from the whole path finds that. */
static void limit_by_groups(struct room *room, const char *root, const char *memberships,
                            const struct group_files *files)
{
    const char *path = strstr(memberships, files->controller);
    if (!path)
        return;
    path += strlen(files->controller);
    int length = (int)strcspn(path, "\n");
    char *folder = memory_format("%s/sys/fs/cgroup%s%.*s", root, files->folder, length, path);
    char *top = strchr(folder, '\0') - length;
    for (char *slash = top; slash; slash = strrchr(top, '/'), slash ? *slash = '\0' : 0)
        limit_by_group(room, folder, files);
    free(folder);
}

struct room room_of(const char *root, pid_t pid)
{
    struct room room = {UINT64_MAX, ""};
    struct procfs_text machine = procfs_read("%s/proc/meminfo", root);
    if (*procfs_field(&machine, "MemAvailable"))
        limit_to(&room, (uint64_t)procfs_number(&machine, "MemAvailable") << 10, 0,
                 "on this machine");
    struct procfs_text memberships = procfs_read("%s/proc/%d/cgroup", root, pid);
    for (size_t i = 0; i < COUNT_OF(versions); i++)
        limit_by_groups(&room, root, memberships.text, &versions[i]);
    return room;
}

static bool fits(struct room room, uint64_t needed_bytes, struct error *err)
{
    needed_bytes += ROOM_RESERVE_BYTES;
    return needed_bytes <= room.bytes ||
           error_set(err,
                     "that could take %lu MB of memory, and %lu MB is left %s; make room, or find "
                     "the lines that allocate it with: gcblame run --by live",
                     needed_bytes / 1000000, room.bytes / 1000000, room.limit);
}

bool room_check(const char *root, pid_t pid, uint64_t heap_bytes, struct error *err)
{
    struct room own = room_of(root, getpid());
    struct rlimit addresses;
    getrlimit(RLIMIT_AS, &addresses);
    limit_to(&own, addresses.rlim_cur, (uint64_t)procfs_status_number(getpid(), "VmSize") << 10,
             "under gcblame's ulimit -v");
    return fits(own, 2 * heap_bytes, err) && fits(room_of(root, pid), heap_bytes, err);
}
