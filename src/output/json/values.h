/* Figures as JSON values. NAN is null. */
#pragma once

#include "profile/profile.h"

#include <jansson.h>

json_t *json_number(double value);
json_t *json_whole(double value); /* rounded */
json_t *json_seconds(double ns);

/* A time in the recording as a time of day in UTC, or null. */
json_t *json_wall_clock(const struct profile *profile, uint64_t at_ns);

/* Null for string 0. */
json_t *json_profile_string(const struct profile *profile, uint64_t index);

/* An object with each phase's figure. */
json_t *json_phases(const uint64_t by_phase[PHASE_COUNT], json_t *(*convert)(double));

/* An array of the sentences from output/notes.h. Frees them. */
json_t *json_notes(char **notes);
