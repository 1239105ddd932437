# The gcblame executable, and the library of everything below cli/ that tests link too.
find_package(PkgConfig REQUIRED)
pkg_check_modules(LIBRARIES REQUIRED IMPORTED_TARGET
                  jansson libdw libelf libmicrohttpd libprotobuf-c libzstd ncursesw zlib)
find_program(PROTOC protoc-c REQUIRED)

file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS src/*.c)
list(FILTER core_sources EXCLUDE REGEX "/src/(agent|arch|cli)/")
list(APPEND core_sources src/arch/labels.c ${arch_tool_sources} ${arch_shared_sources})
file(GLOB cli_sources CONFIGURE_DEPENDS src/cli/*.c)
list(FILTER cli_sources EXCLUDE REGEX "/main\\.c$")

set(generated ${CMAKE_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated})
file(GLOB_RECURSE schemas CONFIGURE_DEPENDS RELATIVE ${CMAKE_SOURCE_DIR}/src src/*.proto)
foreach(schema ${schemas})
  string(REPLACE ".proto" ".pb-c" stem ${generated}/${schema})
  add_custom_command(OUTPUT ${stem}.c ${stem}.h DEPENDS src/${schema}
                     COMMAND ${PROTOC} --c_out=${generated} ${schema}
                     WORKING_DIRECTORY ${CMAKE_SOURCE_DIR}/src)
  list(APPEND core_sources ${stem}.c)
endforeach()

add_library(core STATIC ${core_sources} $<TARGET_OBJECTS:build-digest>)
target_include_directories(core SYSTEM PUBLIC ${generated})
target_compile_definitions(core PUBLIC GCBLAME_VERSION="${PROJECT_VERSION}")
target_link_libraries(core PUBLIC PkgConfig::LIBRARIES ${arch_tool_libraries} m)
target_link_options(core PUBLIC -Wl,--as-needed)
if(GCBLAME_SANITIZE)
  set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
  target_compile_options(core PUBLIC ${sanitizers})
  target_link_options(core PUBLIC ${sanitizers})
  # stb_ds hashes with shifts that overflow on purpose, and its strings run on past a short array.
  set_source_files_properties(src/base/containers.c PROPERTIES COMPILE_OPTIONS
                              -fno-sanitize=shift,bounds)
endif()

add_library(cli STATIC ${cli_sources})
target_link_libraries(cli PUBLIC core)

add_executable(gcblame src/cli/main.c)
target_link_libraries(gcblame PRIVATE cli)
