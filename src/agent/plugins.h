/* OCaml code outside the runtime's own module: Dynlink plugins, mostly. */
#pragma once

/* From now on, patches each plugin before any of its code runs. */
void plugins_start(void);
