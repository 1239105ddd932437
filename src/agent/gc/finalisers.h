/* Times OCaml finalisers, which are the user's code and not the collector's. The runtime skips its
 * end hook when one raises, so a batch ends when the function that runs it returns. */
#pragma once

#include "agent/patch/wrapper.h"

void finalisers_begin_batch(void);

struct returned finalisers_run(WRAPPER_PARAMETERS);
