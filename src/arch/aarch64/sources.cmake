# Which of this folder's files go into the agent, into gcblame, and into both.
set(here ${CMAKE_CURRENT_LIST_DIR})
set(arch_agent_sources ${here}/kernel.c ${here}/uncounted_stubs.c)
set(arch_shared_sources ${here}/entry_patch.c ${here}/uncounted.c ${here}/unwinding.c)
set(arch_tool_sources ${here}/copying.c ${here}/disassembly.c ${here}/initialisers.c
                      ${here}/remote_call.c ${here}/stopped.c ${here}/waits.c)

# The first would call libgcc. The second lets an entry slot branch to any wrapper.
set(arch_agent_options -mno-outline-atomics -mbranch-protection=none)
set(arch_bare_options $<$<C_COMPILER_ID:GNU>:-mtls-dialect=trad>)
