# Man pages, shell completion and docs/commands.md, all written from the commands' own tables.
if(GCBLAME_NATIVE_BUILD)
  set(manual ${GCBLAME_NATIVE_BUILD}/manual)
  return()
endif()

add_executable(write-manual packaging/completion.c packaging/man.c packaging/manual.c
               packaging/markdown.c)
target_link_libraries(write-manual PRIVATE cli)

set(manual ${CMAKE_BINARY_DIR}/manual)
add_custom_command(OUTPUT ${manual}/commands.md DEPENDS write-manual
                   COMMAND ${CMAKE_COMMAND} -E rm -rf ${manual}
                   COMMAND ${CMAKE_COMMAND} -E make_directory ${manual}
                   COMMAND write-manual ${manual})
add_custom_target(manual ALL DEPENDS ${manual}/commands.md)

add_custom_target(docs COMMENT "Updating docs/commands.md"
                  COMMAND ${CMAKE_COMMAND} -E copy ${manual}/commands.md ${CMAKE_SOURCE_DIR}/docs)
add_dependencies(docs manual)
