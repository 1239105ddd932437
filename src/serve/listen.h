#pragma once

#include "base/error.h"

/* A listening TCP socket for `address` (see http_open), closed on exec; -1 on failure.
 * `*url` names where it really listens, and is the caller's to free. */
int listen_on(const char *address, char **url, struct error *err);
