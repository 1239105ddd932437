/* The agent reports a pause when it ends, and the runtime counts words when it collects. Profiles
 * store both in the interval in which they were heard of. This moves them to when they happened,
 * and changes no total. Do it once, and never to what will be saved. */
#pragma once

#include "profile/profile.h"

/* Afterwards no interval has more GC time than CPU time, and none of a process with lines lacks
 * the words that its sites counted. A pause is still counted once, where it ended. */
void spread_profile(struct profile *profile);

/* For a live view: spreads the pauses of the last of `intervals`, an stb_ds array, over those
 * before it. Returns whether any changed. */
bool spread_latest_pauses(struct interval *intervals);
