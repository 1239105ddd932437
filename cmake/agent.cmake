# The library that lives in the profiled process.
file(GLOB_RECURSE agent_sources CONFIGURE_DEPENDS src/agent/*.c src/wire/*.c)
add_library(gcblame-agent MODULE ${agent_sources} ${arch_agent_sources} ${arch_shared_sources}
            src/runtime/layout.c src/runtime/pacing.c src/runtime/state.c src/runtime/symbols.c
            src/unwind/cfi.c)
# Some OCaml 5 builds follow the chain of frame pointers through C frames when a fiber grows.
target_compile_options(gcblame-agent PRIVATE -O2 -fvisibility=hidden -fno-omit-frame-pointer
                       -fno-math-errno -fno-plt -fno-stack-protector -U_FORTIFY_SOURCE
                       ${arch_agent_options})
# Lazy binding would need kilobytes of the program's stack. For the last, see agent/host/host.h.
target_link_options(gcblame-agent PRIVATE -Wl,-z,now -Wl,-z,nodelete -nodefaultlibs)
set_target_properties(gcblame-agent PROPERTIES INTERPROCEDURAL_OPTIMIZATION ON)
