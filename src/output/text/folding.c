/* What follows a view of the user's own lines. */
#include "output/text/views.h"

#include "analysis/folded.h"
#include "base/containers.h"
#include "base/macros.h"
#include "base/text.h"
#include "output/folding.h"

enum { MAX_SHOWN_CALLERS = 4 };

void view_helpers(const struct view *view)
{
    const struct profile *profile = view->analysis->profile;
    struct helper *helpers = helpers_find(view->analysis, view->sort);
    arreach (helper, helpers) {
        char *word = text_command_line((char *[]){helper->name, NULL});
        view_heading(view, "Who calls %s (all of them: report --invert --focus %s)", helper->name,
                     word);
        free(word);
        struct table table = {0};
        table_add_column(&table, COLUMN_NUMBER, "of its cost");
        table_add_column(&table, COLUMN_NAME, "function");
        table_add_column(&table, COLUMN_PATH, "line");
        for (size_t i = 0; i < MIN(arrlenu(helper->callers), MAX_SHOWN_CALLERS); i++) {
            const struct frame *frame = &profile->frames[helper->callers[i].frame];
            table_add(&table, figure_percent(helper->callers[i].share).text);
            table_add(&table, profile->strings[frame->function]);
            view_add_place(&table, profile->strings[frame->file], frame->line);
        }
        table_finish(&table, view->out, view->columns);
    }
    helpers_free(helpers);
}

void view_folding(const struct view *view)
{
    char *note = folding_note(view->analysis);
    if (note)
        view_heading(view, "%s", note);
    free(note);
}
