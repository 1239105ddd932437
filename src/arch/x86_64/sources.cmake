# Which of this folder's files go into the agent, into gcblame, and into both.
set(here ${CMAKE_CURRENT_LIST_DIR})
set(arch_agent_sources ${here}/binding.c ${here}/stubs.S)
set(arch_shared_sources ${here}/entry_patch.c ${here}/site_patch.c ${here}/trampoline.c
                        ${here}/unwinding.c)
set(arch_tool_sources ${here}/disassembly.c ${here}/loops.c ${here}/moving.c ${here}/remote_call.c
                      ${here}/sites.c ${here}/stopped.c ${here}/copying.c ${here}/initialisers.c
                      ${here}/surveying.c)

set(arch_agent_options -fcf-protection=none)
find_library(arch_tool_libraries Zydis REQUIRED)
set(arch_bare_options $<$<C_COMPILER_ID:GNU>:-mtls-dialect=gnu>)
