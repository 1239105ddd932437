#include "output/findings/findings.h"

#include "base/containers.h"
#include "output/findings/gc_time.h"
#include "output/findings/memory.h"

#include <string.h>

static const struct {
    const char *name;
    finding_wording *word;
} kinds[FINDING_KIND_COUNT] = {
    [FINDING_PROMOTION] = {"promotion", word_promotion},
    [FINDING_DIRECT_MAJOR] = {"direct_major", word_direct_major},
    [FINDING_OFF_HEAP_PRESSURE] = {"off_heap_pressure", word_off_heap_pressure},
    [FINDING_BOXING] = {"boxing", word_boxing},
    [FINDING_FORCED_MINOR] = {"forced_minor", word_forced_minor},
    [FINDING_EXPLICIT] = {"explicit", word_explicit},
    [FINDING_COMPACTION] = {"compaction", word_compaction},
    [FINDING_DEEP_STACK] = {"deep_stack", word_deep_stack},
    [FINDING_GLOBAL_ROOTS] = {"global_roots", word_global_roots},
    [FINDING_REMEMBERED_SET] = {"remembered_set", word_remembered_set},
    [FINDING_EPHEMERONS] = {"ephemerons", word_ephemerons},
    [FINDING_WEAK] = {"weak", word_weak},
    [FINDING_FINALISERS] = {"finalisers", word_finalisers},
    [FINDING_SYNC] = {"sync", word_sync},
    [FINDING_FREE_LIST] = {"free_list", word_free_list},
    [FINDING_SETTING] = {"setting", word_setting},
    [FINDING_SPREAD] = {"spread", word_spread},

    [FINDING_LEAK] = {"leak", word_leak},
    [FINDING_OFF_HEAP_LEAK] = {"off_heap_leak", word_off_heap_leak},
    [FINDING_FIBER_LEAK] = {"fiber_leak", word_fiber_leak},
    [FINDING_FRAGMENTATION] = {"fragmentation", word_fragmentation},
};

const char *finding_kind_name(enum finding_kind kind)
{
    return kinds[kind].name;
}

char *finding_text(const struct finding *finding, char separator)
{
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    kinds[finding->kind].word(out, finding);
    fclose(out);
    for (char *at = text; (at = strchr(at, '\n')); at++)
        *at = separator;
    return text;
}

char **findings_as_hints(const struct finding *findings)
{
    char **hints = NULL;
    for (size_t i = 0; i < arrlenu(findings) && i < MAX_SHOWN_FINDINGS; i++)
        arrput(hints, finding_text(&findings[i], ' '));
    return hints;
}
