# The library that lives in the profiled process. It links only libc.
file(GLOB agent_sources CONFIGURE_DEPENDS src/agent/*.c src/wire/*.c src/x86_64/*.S)
add_library(gcblame-agent MODULE ${agent_sources} src/runtime/layout.c src/runtime/pacing.c
            src/runtime/state.c src/runtime/symbols.c src/x86_64/cfi.c src/x86_64/detour.c
            src/x86_64/site_patch.c src/x86_64/trampoline.c)
# Some OCaml 5 builds follow the chain of frame pointers through C frames when a fiber grows.
target_compile_options(gcblame-agent PRIVATE -O2 -fvisibility=hidden -fno-omit-frame-pointer
                       -fno-math-errno -fno-plt -fcf-protection=none)
# Lazy binding would need kilobytes of the program's stack.
target_link_options(gcblame-agent PRIVATE -Wl,-z,now -Wl,-z,defs -Wl,-z,nodelete)
set_target_properties(gcblame-agent PROPERTIES INTERPROCEDURAL_OPTIMIZATION ON)
