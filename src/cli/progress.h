#pragma once

#include "heap/progress.h"

/* On a terminal, one line on standard error that says how far a heap snapshot has come. */
struct progress progress_on_terminal(void);

/* Before anything else is printed. */
void progress_clear(void);
