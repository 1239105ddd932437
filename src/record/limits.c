#include "record/limits.h"

#include "base/macros.h"
#include "base/procfs.h"
#include "wire/message.h"

bool limits_leave_room(pid_t pid, struct error *err)
{
    static const struct {
        const char *name;
        char flag;
    } kinds[] = {{"Max address space", 'v'}, {"Max data size", 'd'}};
    const long least_bytes = (long)AGENT_LEAST_BYTES * AGENT_SHARE_OF_LIMIT;
    struct procfs_text limits = procfs_read("/proc/%d/limits", pid);
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        long limit_bytes = procfs_number(&limits, kinds[i].name); /* 0 for "unlimited" */
        if (limit_bytes && limit_bytes < least_bytes)
            return error_set(err,
                             "its `ulimit -%c` is %ld MB, of which gcblame would take %d MB that "
                             "it may need; raise that to %ld GB or more",
                             kinds[i].flag, limit_bytes / 1000000, AGENT_LEAST_BYTES / 1000000,
                             least_bytes / 1000000000);
    }
    return true;
}
