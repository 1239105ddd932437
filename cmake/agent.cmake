# The library that lives in the profiled process.
file(GLOB_RECURSE digested CONFIGURE_DEPENDS src/agent/* src/arch/* src/base/* src/runtime/* src/wire/*)
set(build_digest ${CMAKE_BINARY_DIR}/build_digest.c)
add_custom_command(OUTPUT ${build_digest} DEPENDS ${digested} VERBATIM
                   COMMAND ${CMAKE_COMMAND} -DOUTPUT=${build_digest} "-DSOURCES=${digested}"
                           -P ${CMAKE_CURRENT_LIST_DIR}/build_digest.cmake)
add_library(build-digest OBJECT ${build_digest})
set_target_properties(build-digest PROPERTIES POSITION_INDEPENDENT_CODE ON)

file(GLOB_RECURSE agent_sources CONFIGURE_DEPENDS src/agent/*.c src/wire/*.c)
add_library(gcblame-agent MODULE ${agent_sources} ${arch_agent_sources} ${arch_shared_sources}
            src/runtime/layout.c src/runtime/pacing.c src/runtime/state.c src/runtime/symbols.c
            src/unwind/cfi.c $<TARGET_OBJECTS:build-digest>)
# Some OCaml 5 builds follow the chain of frame pointers through C frames when a fiber grows.
target_compile_options(gcblame-agent PRIVATE -O2 -fvisibility=hidden -fno-omit-frame-pointer
                       -fno-math-errno -fno-plt -fno-stack-protector -U_FORTIFY_SOURCE
                       ${arch_agent_options})
# Lazy binding would need kilobytes of the program's stack. For the last, see agent/host/host.h.
target_link_options(gcblame-agent PRIVATE -Wl,-z,now -Wl,-z,nodelete -nodefaultlibs)
set_target_properties(gcblame-agent PROPERTIES INTERPROCEDURAL_OPTIMIZATION ON)
