# The analysis as WebAssembly, which a page runs on the profile that it holds: see src/page/engine.h.
find_program(WASM_CC clang REQUIRED)

# The linker keeps only what the page reaches.
file(GLOB_RECURSE engine_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_SOURCE_DIR}
     src/page/*.c src/analysis/*.c src/output/findings/*.c web/wasi/*.c)
file(GLOB helpers CONFIGURE_DEPENDS RELATIVE ${CMAKE_SOURCE_DIR}
     src/base/*.c src/output/figure.c src/output/folding.c src/output/*labels.c src/output/notes.c)
list(FILTER helpers EXCLUDE REGEX "/(procfs|system_call)\\.c$")
list(APPEND engine_sources ${helpers} src/output/export/holder_tree.c
     src/profile/interval.c src/profile/profile.c src/profile/row_index.c)

# Of the system's headers, only these suit any CPU.
file(MAKE_DIRECTORY ${web}/include ${web}/objects)
foreach(header stb/stb_ds.h protobuf-c/protobuf-c.h)
  get_filename_component(library ${header} DIRECTORY)
  find_path(${library}_INCLUDE ${header} REQUIRED)
  file(CREATE_LINK ${${library}_INCLUDE}/${library} ${web}/include/${library} SYMBOLIC)
endforeach()

set(engine_target --target=wasm32-wasi -O2 -mbulk-memory -mnontrapping-fptoint -msign-ext)
foreach(source ${engine_sources})
  string(MAKE_C_IDENTIFIER ${source} name)
  set(object ${web}/objects/${name}.o)
  # A long has 32 bits here, so a format that is right on the host can be wrong.
  add_custom_command(OUTPUT ${object} DEPFILE ${object}.d
                     DEPENDS ${CMAKE_SOURCE_DIR}/${source} ${generated}/profile/chunk.pb-c.h
                     COMMAND ${CMAKE_C_COMPILER_LAUNCHER} ${WASM_CC} ${engine_target} -D_GNU_SOURCE
                             -D_WASI_EMULATED_MMAN -Werror=format -Werror=shift-count-overflow
                             -Werror=constant-conversion -I${CMAKE_SOURCE_DIR}/src -isystem ${web}/include
                             -isystem ${generated} -include ${web_source}/wasi/glibc.h
                             -MD -MF ${object}.d -MT ${object} -o ${object}
                             -c ${CMAKE_SOURCE_DIR}/${source}
                     COMMENT "Compiling ${source} for the page" VERBATIM)
  list(APPEND engine_objects ${object})
endforeach()
add_custom_command(OUTPUT ${web}/engine.wasm DEPENDS ${engine_objects}
                   COMMAND ${WASM_CC} ${engine_target} -mexec-model=reactor
                           -Wl,--strip-all,--stack-first,-z,stack-size=1048576,--fatal-warnings
                           ${engine_objects} -o ${web}/engine.wasm
                   COMMENT "Linking the page's engine" VERBATIM)
