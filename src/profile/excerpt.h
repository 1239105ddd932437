#pragma once

#include "profile/profile.h"

/* For a profile that has the tables of a long recording, and only its latest intervals. Makes it a
 * recording of those, which begins with the first. It keeps process `pid`, and what that forked. */
void profile_make_excerpt(struct profile *profile, uint64_t pid);
