#include "record/event_names.h"

#include "base/macros.h"
#include "base/memory.h"

#include <string.h>
#include <strings.h>

#define HARDWARE(id) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##id
#define SOFTWARE(id) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##id

static const struct {
    const char *name, *alias;
    uint32_t type;
    uint64_t config;
} named_events[] = {
    {"cycles", "cpu-cycles", HARDWARE(CPU_CYCLES)},
    {"instructions", "", HARDWARE(INSTRUCTIONS)},
    {"cache-references", "", HARDWARE(CACHE_REFERENCES)},
    {"cache-misses", "", HARDWARE(CACHE_MISSES)},
    {"branches", "branch-instructions", HARDWARE(BRANCH_INSTRUCTIONS)},
    {"branch-misses", "", HARDWARE(BRANCH_MISSES)},
    {"bus-cycles", "", HARDWARE(BUS_CYCLES)},
    {"stalled-cycles-frontend", "idle-cycles-frontend", HARDWARE(STALLED_CYCLES_FRONTEND)},
    {"stalled-cycles-backend", "idle-cycles-backend", HARDWARE(STALLED_CYCLES_BACKEND)},
    {"ref-cycles", "", HARDWARE(REF_CPU_CYCLES)},
    {"cpu-clock", "", SOFTWARE(CPU_CLOCK)},
    {"task-clock", "", SOFTWARE(TASK_CLOCK)},
    {"page-faults", "faults", SOFTWARE(PAGE_FAULTS)},
    {"minor-faults", "", SOFTWARE(PAGE_FAULTS_MIN)},
    {"major-faults", "", SOFTWARE(PAGE_FAULTS_MAJ)},
    {"context-switches", "cs", SOFTWARE(CONTEXT_SWITCHES)},
    {"cpu-migrations", "migrations", SOFTWARE(CPU_MIGRATIONS)},
    {"alignment-faults", "", SOFTWARE(ALIGNMENT_FAULTS)},
    {"emulation-faults", "", SOFTWARE(EMULATION_FAULTS)},
};

/* Both are in the order of their numbers in linux/perf_event.h. */
static char *parse_cache_event(const char *name, struct event_kind *out)
{
    static const char *const caches[] = {"L1-dcache", "L1-icache", "LLC", "dTLB",
                                         "iTLB",      "branch",    "node"};
    static const char *const outcomes[] = {"loads",        "load-misses", "stores",
                                           "store-misses", "prefetches",  "prefetch-misses"};
    for (size_t cache = 0; cache < COUNT_OF(caches); cache++) {
        for (size_t outcome = 0; outcome < COUNT_OF(outcomes); outcome++) {
            char *spelling = memory_format("%s-%s", caches[cache], outcomes[outcome]);
            out->type = PERF_TYPE_HW_CACHE;
            out->config = cache | outcome / 2 << 8 | outcome % 2 << 16;
            if (strcasecmp(name, spelling) == 0)
                return spelling;
            free(spelling);
        }
    }
    return NULL;
}

static char *parse_bare_name(const char *name, struct event_kind *out)
{
    if (!*name)
        return NULL;
    for (size_t i = 0; i < COUNT_OF(named_events); i++) {
        if (strcasecmp(name, named_events[i].name) == 0 ||
            strcasecmp(name, named_events[i].alias) == 0) {
            out->type = named_events[i].type;
            out->config = named_events[i].config;
            return memory_format("%s", named_events[i].name);
        }
    }
    size_t digits = strspn(name + 1, "0123456789abcdefABCDEF");
    if (*name != 'r' || digits == 0 || digits > 16 || name[1 + digits])
        return parse_cache_event(name, out);
    out->type = PERF_TYPE_RAW;
    out->config = strtoull(name + 1, NULL, 16);
    return memory_format("%s", name);
}

char *event_name_parse(const char *text, struct event_kind *out)
{
    size_t length = strlen(text);
    *out = (struct event_kind){.is_user_only =
                                   length >= 2 && strcasecmp(text + length - 2, ":u") == 0};
    char *bare = memory_format("%.*s", (int)(length - (out->is_user_only ? 2 : 0)), text);
    char *name = parse_bare_name(bare, out);
    free(bare);
    return name;
}
