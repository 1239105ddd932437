#include "output/holder_labels.h"

#include "analysis/names.h"
#include "base/macros.h"
#include "base/memory.h"
#include "output/figure.h"

#include <inttypes.h>
#include <string.h>

const char *label_holder_kind(enum holder_kind kind)
{
    static const char *const names[HOLDER_KIND_COUNT] = {
        [HOLDER_GLOBAL] = "global", [HOLDER_STACK] = "stack",
        [HOLDER_C_ROOT] = "c_root", [HOLDER_FINALISER] = "finaliser",
        [HOLDER_SHARED] = "shared", [HOLDER_LOST_FIBERS] = "stack",
    };
    return names[kind];
}

char *label_root(const struct profile *profile, const struct root_name *root)
{
    const char *function = profile->strings[root->function];
    switch (root->kind) {
    case HOLDER_GLOBAL:
        return memory_format("%s, top level", profile->strings[root->module]);
    case HOLDER_STACK:
        return memory_format("stack of %s", *function ? function : "a thread");
    case HOLDER_FINALISER:
        return memory_format(*function ? "finaliser %s" : "finalisers%s", function);
    case HOLDER_LOST_FIBERS:
        return memory_format("dropped fibers%s%s", *function ? " of " : "", function);
    default:
        return memory_format(*function ? "C root %s" : "C roots%s", function);
    }
}

/* Takes over `text`. */
static char *with_line(const struct profile *profile, char *text, uint64_t file, uint64_t line)
{
    if (!file)
        return text;
    char *longer =
        memory_format("%s (%s:%" PRIu64 ")", text, name_of_file(profile->strings[file]), line);
    free(text);
    return longer;
}

char *label_root_and_line(const struct profile *profile, const struct root_name *root)
{
    bool is_named_value = root->kind == HOLDER_GLOBAL && root->function;
    char *name = is_named_value ? memory_format("%s", profile->strings[root->function])
                 : root->kind == HOLDER_GLOBAL
                     ? memory_format("the top level of %s", profile->strings[root->module])
                     : label_root(profile, root);
    return with_line(profile, name, root->file, root->line);
}

char *label_sharers(const struct profile *profile, const struct holder *holder, size_t first)
{
    char *list = memory_zeroed(1, 1);
    size_t count = holder->root_count + (holder->has_more_roots != 0);
    for (size_t i = first; i < count; i++) {
        char *name = i < holder->root_count ? label_root_and_line(profile, &holder->roots[i])
                                            : memory_format("others");
        char *longer = memory_format("%s%s%s", list,
                                     i == first       ? ""
                                     : i + 1 == count ? " and "
                                                      : ", ",
                                     name);
        free(name);
        free(list);
        list = longer;
    }
    return list;
}

/* "string", "41,000 strings". */
static char *counted(uint64_t count, const char *noun, const char *rest)
{
    return memory_format("%s%s", count == 1 ? noun : figure_plural(count, noun).text, rest);
}

/* "array of 65,536", "16 arrays of about 4,000". */
static char *sized(uint64_t count, const char *noun, uint64_t total, const char *unit)
{
    char *size = memory_format(" of %s%s%s", total % count ? "about " : "",
                               figure_count((double)total / (double)count).text, unit);
    char *text = counted(count, noun, size);
    free(size);
    return text;
}

static char *named(const struct profile *profile, const struct held *held, const char *noun,
                   const char *link)
{
    const char *function = profile->strings[held->function];
    /* Every closure is a function, so that much need not be said. */
    size_t length = strlen(function), suffix = strlen(".(fun)");
    while (length > suffix && strncmp(function + length - suffix, ".(fun)", suffix) == 0)
        length -= suffix;
    char *name = memory_format("%s%.*s", length ? link : "", (int)length, function);
    char *text = counted(held->blocks, noun, name);
    free(name);
    return with_line(profile, text, held->file, held->line);
}

char *label_held(const struct profile *profile, const struct held *held)
{
    static const char *const nouns[HELD_KIND_COUNT] = {
        [HELD_STRING] = "string",
        [HELD_FLOAT] = "boxed float",
        [HELD_OBJECT] = "object",
        [HELD_LAZY] = "lazy value",
        [HELD_CONTINUATION] = "continuation",
        [HELD_EPHEMERON] = "ephemeron",
        [HELD_ABSTRACT] = "abstract block",
        [HELD_BIGARRAY] = "Bigarray",
        [HELD_CHANNEL] = "channel",
        [HELD_BUFFER] = "sliced buffer",
    };
    uint64_t blocks = MAX(held->blocks, 1), fields = held->own_words - MIN(blocks, held->own_words);
    switch (held->kind) {
    case HELD_BLOCK:
        return sized(blocks, "block", fields, fields == blocks ? " field" : " fields");
    case HELD_LIST:
        return sized(MAX(held->runs, 1), "list", blocks, "");
    case HELD_ARRAY:
        return sized(blocks, "array", fields, "");
    case HELD_FLOAT_ARRAY:
        return sized(blocks, "float array", fields, "");
    case HELD_CLOSURE:
        return named(profile, held, "closure", " of ");
    case HELD_FIBER:
        return named(profile, held, "fiber", " in ");
    case HELD_CUSTOM:
        return named(profile, held, "custom block", " ");
    default:
        return counted(blocks, nouns[held->kind], "");
    }
}

char *label_path_step(const struct profile *profile, const struct path_step *step)
{
    if (!step->elements)
        return label_held(profile, step->held);
    char *elements = label_held(profile, step->elements);
    char *text = memory_format("list of %s", elements);
    free(elements);
    return text;
}
