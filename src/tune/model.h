/* Guesses which setting to run next, and ranks those that have run once.
 *
 * Total CPU time is too noisy to steer by. GC time over the rest of the same run is steady, since a
 * slow moment slows both. So the model takes that ratio from the nearest setting that has run, and
 * carries it to others by rules of thumb. It only steers: advice rests on confirmation. */
#pragma once

#include "tune/tuning.h"

/* The expected cost of a screened trial by the goal, where the user's own setting is 1. */
double model_score(const struct tuning *tuning, const struct trial *trial);

/* The untried setting with the best expected score, of those expected to fit in memory and to
 * score below `threshold`. False if there is none. */
bool model_propose(const struct tuning *tuning, double threshold, struct setting *asked);
