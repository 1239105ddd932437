#include "output/html/report_data.h"

#include "base/containers.h"

uint32_t html_place(struct html_report *report, const char *function, const char *file,
                    uint64_t line, bool is_library)
{
    struct html_place place = {.name = html_string(&report->page, function)};
    place.file = html_string(&report->page, file);
    place.line = place.file ? line : 0;
    uint32_t row = hmget(report->places, place);
    if (!row) {
        row = html_add_row(report->place_table, (double)place.name, (double)place.file,
                           (double)place.line, is_library);
        hmput(report->places, place, row);
    }
    return row;
}

uint32_t html_place_of_stack(struct html_report *report, uint64_t stack)
{
    const struct profile *profile = report->analysis->profile;
    uint64_t index = profile->stacks[stack].frame;
    const struct frame *frame = &profile->frames[index];
    if (!report->place_of_frame[index])
        report->place_of_frame[index] =
            html_place(report, profile->strings[frame->function], profile->strings[frame->file],
                       frame->line, report->callers.is_library[index]);
    return report->place_of_frame[index];
}
