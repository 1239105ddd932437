/* The numbered sentences that open a report. */
#include "output/text/views.h"

#include "base/containers.h"
#include "output/findings/findings.h"
#include "output/findings/memory.h"

#include <string.h>

enum { INDENT = sizeof "1. " - 1, WIDEST_FINDING = 100 };

/* A remedy is spelt out once. `before` is the finding above, or NULL. */
static char *broken_into_lines(const struct finding *finding, const struct finding *before,
                               size_t columns)
{
    char *text = finding_text(finding, '\n'), *rest = text, *lines;
    char *above = before ? finding_text(before, '\n') : NULL, *remedy = strchr(text, '\n');
    bool is_repeated = above && remedy && strcmp(strchrnul(above, '\n'), remedy) == 0;
    if (is_repeated)
        *remedy = '\0';
    free(above);
    size_t size;
    FILE *out = open_memstream(&lines, &size);
    for (char *sentence; (sentence = strsep(&rest, "\n"));)
        paragraph_print(out, columns, "%s", sentence);
    if (is_repeated)
        paragraph_print(out, columns, "The remedy is the same.");
    fclose(out);
    free(text);
    return lines;
}

/* Frees `findings`. */
static void print_findings(const struct view *view, struct finding *findings)
{
    size_t columns =
        view->columns > INDENT && view->columns < WIDEST_FINDING ? view->columns : WIDEST_FINDING;

    for (size_t i = 0; i < arrlenu(findings) && i < MAX_SHOWN_FINDINGS; i++) {
        char *lines =
                 broken_into_lines(&findings[i], i ? &findings[i - 1] : NULL, columns - INDENT),
             *rest = lines;
        fprintf(view->out, "%s%zu. %s\n", i ? "" : "\n", i + 1, strsep(&rest, "\n"));
        while (rest && *rest)
            fprintf(view->out, "%*s%s\n", INDENT, "", strsep(&rest, "\n"));
        free(lines);
    }
    arrfree(findings);
}

static void print_unexplained_growth(const struct view *view)
{
    struct unexplained_growth growth = find_unexplained_growth(view->analysis);
    char *note = memory_growth_note(view->analysis, &growth);
    if (note)
        view_heading(view, "%s", note);
    free(note);
}

void view_findings(const struct view *view)
{
    print_findings(view, findings_find(view->analysis));
    print_unexplained_growth(view);
}

void view_memory_findings(const struct view *view)
{
    print_findings(view, findings_about_memory(view->analysis));
    print_unexplained_growth(view);
}
