/* The parts of a text report. */
#pragma once

#include "output/text/view.h"

void view_summary(const struct view *view);
void view_parameters(const struct view *view);

void view_findings(const struct view *view);
void view_memory_findings(const struct view *view);
void view_callers(const struct view *view);
void view_helpers(const struct view *view);
void view_folding(const struct view *view);
void view_lines(const struct view *view);
void view_functions(const struct view *view);
void view_modules(const struct view *view);
void view_stacks(const struct view *view);
void view_triggers(const struct view *view);
void view_pauses(const struct view *view);
void view_live(const struct view *view);
void view_boxed(const struct view *view);
void view_cpu(const struct view *view);
void view_true_cost(const struct view *view);
/* Fails without a snapshot. */
bool view_holders(const struct view *view, bool with_findings, struct error *err);
void view_for_editor(const struct view *view, enum grouping grouping);
