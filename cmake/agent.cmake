# The library that lives in the profiled process.
file(GLOB_RECURSE digested CONFIGURE_DEPENDS src/agent/* src/arch/* src/base/* src/runtime/* src/wire/*)
set(build_digest ${CMAKE_BINARY_DIR}/build_digest.c)
add_custom_command(OUTPUT ${build_digest} DEPENDS ${digested} VERBATIM
                   COMMAND ${CMAKE_COMMAND} -DOUTPUT=${build_digest} "-DSOURCES=${digested}"
                           -P ${CMAKE_CURRENT_LIST_DIR}/build_digest.cmake)
add_library(build-digest OBJECT ${build_digest})
set_target_properties(build-digest PROPERTIES POSITION_INDEPENDENT_CODE ON)

file(GLOB_RECURSE agent_sources CONFIGURE_DEPENDS src/agent/*.c src/wire/*.c)
list(APPEND agent_sources ${arch_agent_sources} ${arch_shared_sources} $<TARGET_OBJECTS:build-digest>
     src/runtime/ephemerons.c src/runtime/layout.c src/runtime/pacing.c src/runtime/state.c
     src/runtime/symbols.c src/unwind/cfi.c)

function(add_agent name left_out)
  list(FILTER agent_sources EXCLUDE REGEX "/src/agent/host/(${left_out})\\.c$")
  add_library(${name} MODULE ${agent_sources})
  # Some OCaml 5 builds follow the chain of frame pointers through C frames when a fiber grows.
  target_compile_options(${name} PRIVATE -O2 -fvisibility=hidden -fno-omit-frame-pointer
                         -fno-math-errno -fno-plt -fno-stack-protector -U_FORTIFY_SOURCE
                         ${arch_agent_options} ${ARGN})
  set_target_properties(${name} PROPERTIES INTERPROCEDURAL_OPTIMIZATION ON)
endfunction()

add_agent(gcblame-agent "bare_[a-z]*" -ftls-model=initial-exec)
# Lazy binding would need kilobytes of the program's stack. For the last, see agent/host/host.h.
target_link_options(gcblame-agent PRIVATE -Wl,-z,now -Wl,-z,nodelete -nodefaultlibs)

# See wire/bare.h.
add_agent(gcblame-bare "libc|loader|interposed" -ftls-model=local-dynamic ${arch_bare_options})
target_link_options(gcblame-bare PRIVATE -nostdlib -Wl,-z,defs,-Bsymbolic)
set_source_files_properties(src/agent/host/bare_strings.c PROPERTIES
                            COMPILE_OPTIONS "-ffreestanding;-fno-lto;-O3")
