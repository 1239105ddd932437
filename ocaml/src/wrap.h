/* The runtime is a static archive, so the linker's --wrap can put a function of ours between two of
 * its files. Calls within one file stay direct. Each wrapped name is also listed in `dune`. */
#pragma once

/* Declares real_NAME and wrap_NAME with the type that the runtime's own header gives NAME. */
#define WRAP(name)                                                                                 \
    extern __typeof__(name) real_##name __asm__("__real_" #name);                                  \
    extern __typeof__(name) wrap_##name __asm__("__wrap_" #name)
