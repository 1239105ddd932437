#include "analysis/folded.h"

#include "analysis/callers.h"
#include "analysis/dependencies.h"
#include "analysis/names.h"
#include "base/containers.h"
#include "base/macros.h"

#include <math.h>
#include <string.h>

/* Of words and of GC time, added up: starting a library is not worth a note. */
#define MIN_FOLDED_SHARE 0.005

#define MIN_HELPER_SHARE 0.1
#define MIN_CALLER_SHARE 0.05

enum { ROWS_WITH_HELPERS = 3, CALLERS_OF_ANY_HELPER = 3 };

struct module_share {
    char *key;
    double value;
};

static int by_falling_value(const void *left, const void *right)
{
    const struct module_share *a = left, *b = right;
    return a->value != b->value ? (a->value < b->value) - (a->value > b->value)
                                : strcmp(a->key, b->key);
}

char **folded_dependencies(const struct analysis *analysis)
{
    const struct profile *profile = analysis->profile;
    bool *is_dependency = dependencies_of_frames(profile, &analysis->selection);
    struct callers callers;
    callers_init(&callers, profile, &analysis->selection);
    /* For each stack, the innermost frame of a dependency that comes before any of the user's. */
    uint32_t *folded_frame = memory_zeroed(arrlenu(profile->stacks), sizeof *folded_frame);
    for (size_t i = 1; i < arrlenu(profile->stacks); i++) {
        struct stack stack = profile->stacks[i];
        folded_frame[i] = is_dependency[stack.frame]        ? (uint32_t)stack.frame
                          : callers.is_library[stack.frame] ? folded_frame[stack.caller]
                                                            : 0;
    }
    struct module_share *modules = NULL;
    arreach (entry, analysis->stacks) {
        if (!folded_frame[entry->stack])
            continue;
        const char *function =
            profile->strings[profile->frames[folded_frame[entry->stack]].function];
        char *module = memory_format("%.*s", (int)strcspn(function, "."), function);
        if (shgeti(modules, module) < 0)
            shput(modules, memory_format("%s", module), 0);
        shgetp(modules, module)->value +=
            fmax(analysis_share(analysis, &entry->cost, METRIC_WORDS), 0) +
            fmax(analysis_share(analysis, &entry->cost, METRIC_GC_NS), 0);
        free(module);
    }
    struct module_share *sorted = NULL;
    for (ptrdiff_t i = 0; i < shlen(modules); i++)
        if (modules[i].value >= MIN_FOLDED_SHARE)
            arrput(sorted, modules[i]);
        else
            free(modules[i].key);
    arrsort(sorted, by_falling_value);
    char **names = NULL;
    arreach (module, sorted)
        arrput(names, module->key);
    arrfree(sorted);
    shfree(modules);
    free(folded_frame);
    callers_free(&callers);
    free(is_dependency);
    return names;
}

static bool has_generic_name(const char *function)
{
    static const char *const words[] = {"map",    "fold",    "iter", "visit", "filter", "append",
                                        "concat", "travers", "bind", "copy",  "smart"};
    const char *name = function + name_module_length(function);
    for (const char *word = name; *word; word++)
        for (size_t i = 0; i < COUNT_OF(words); i++)
            if (strchr("._#", *word) && strncmp(word + 1, words[i], strlen(words[i])) == 0)
                return true;
    return false;
}

/* "Util.map" for its local function "Util.map.loop". The caller frees it. */
static char *outer_function(const char *function)
{
    const char *name = function + name_module_length(function);
    size_t length = *name == '.' && name[1] != '('
                        ? (size_t)(name + 1 - function) + strcspn(name + 1, ".")
                        : strlen(function);
    return memory_format("%.*s", (int)length, function);
}

static int by_falling_share(const void *left, const void *right)
{
    const struct helper_caller *a = left, *b = right;
    return a->share != b->share ? (a->share < b->share) - (a->share > b->share)
                                : (a->frame > b->frame) - (a->frame < b->frame);
}

/* As the rows would be with the helper, and any that it is called through, for libraries. */
static struct helper_caller *callers_of(const struct analysis *analysis, const char *helper,
                                        enum metric metric)
{
    const struct profile *profile = analysis->profile;
    struct callers before, after;
    callers_init(&before, profile, &analysis->selection);
    callers_init(&after, profile, &analysis->selection);
    for (size_t i = 1; i < arrlenu(profile->frames); i++) {
        const char *function = profile->strings[profile->frames[i].function];
        after.is_library[i] |= name_is_within(function, helper) || has_generic_name(function);
    }
    struct {
        struct frame key;
        struct helper_caller value;
    } *lines = NULL;
    double whole = 0;
    arreach (entry, analysis->stacks) {
        uint64_t own = callers_find(&before, entry->stack).stack;
        uint64_t frame = profile->stacks[callers_find(&after, entry->stack).stack].frame;
        if (before.is_library[profile->stacks[own].frame] ||
            !name_is_within(profile->strings[profile_top_frame(profile, own)->function], helper))
            continue;
        whole += cost_value(&entry->cost, metric);
        if (after.is_library[frame])
            continue;
        const struct frame *place = &profile->frames[frame];
        struct frame line = {place->function, place->file, .line = place->line};
        if (hmgeti(lines, line) < 0)
            hmput(lines, line, (struct helper_caller){.frame = frame});
        hmgetp(lines, line)->value.share += cost_value(&entry->cost, metric);
    }
    struct helper_caller *found = NULL;
    for (ptrdiff_t i = 0; i < hmlen(lines); i++)
        if ((lines[i].value.share /= whole) >= MIN_CALLER_SHARE)
            arrput(found, lines[i].value);
    arrsort(found, by_falling_share);
    hmfree(lines);
    callers_free(&before);
    callers_free(&after);
    return found;
}

struct helper *helpers_find(const struct analysis *analysis, enum metric metric)
{
    struct groups groups;
    groups_compute(&groups, analysis, GROUP_BY_CALLER);
    groups_sort(&groups, metric, false);
    double least = MIN_HELPER_SHARE * cost_value(&analysis->focused, metric);
    struct helper *helpers = NULL;
    for (size_t i = 0; i < MIN(arrlenu(groups.rows), ROWS_WITH_HELPERS); i++) {
        const struct group *row = &groups.rows[i];
        if (row->is_library || !(cost_value(&row->self, metric) > least))
            break;
        struct helper helper = {.name = outer_function(row->name)};
        bool is_new = helper.name[name_module_length(helper.name)];
        arreach (earlier, helpers)
            is_new &= strcmp(earlier->name, helper.name) != 0;
        helper.callers = is_new ? callers_of(analysis, helper.name, metric) : NULL;
        if (arrlen(helper.callers) >= (has_generic_name(helper.name) ? 1 : CALLERS_OF_ANY_HELPER)) {
            arrput(helpers, helper);
            continue;
        }
        free(helper.name);
        arrfree(helper.callers);
    }
    groups_free(&groups);
    return helpers;
}

void helpers_free(struct helper *helpers)
{
    arreach (helper, helpers) {
        free(helper->name);
        arrfree(helper->callers);
    }
    arrfree(helpers);
}
