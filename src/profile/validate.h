/* Whether a row read from a file refers only to what `profile` holds, with every enum in range. */
#pragma once

#include "profile/profile.h"

bool session_is_valid(const struct profile *profile, const struct session *session);
bool frame_is_valid(const struct profile *profile, const struct frame *frame);
bool process_is_valid(const struct profile *profile, const struct process *process);
bool interval_is_valid(const struct profile *profile, const struct interval *interval);
