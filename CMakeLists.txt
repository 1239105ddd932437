cmake_minimum_required(VERSION 3.20)
project(gcblame VERSION 0.1.0 LANGUAGES C ASM)

set(CMAKE_C_STANDARD 17)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo)
endif()

option(GCBLAME_WERROR "Treat warnings as errors" OFF)
option(GCBLAME_SANITIZE "Build all but the agent with ASan and UBSan" OFF)
option(GCBLAME_FUZZ "Build the libFuzzer targets" OFF)

add_compile_definitions(_GNU_SOURCE)
add_compile_options(-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes
                    $<$<BOOL:${GCBLAME_WERROR}>:-Werror>)
include_directories(src)

include(src/arch/${CMAKE_SYSTEM_PROCESSOR}/sources.cmake)
include(cmake/agent.cmake)
include(cmake/tool.cmake)
include(cmake/web.cmake)
include(cmake/manual.cmake)
include(cmake/package.cmake)
if(GCBLAME_FUZZ)
  include(cmake/fuzz.cmake)
endif()

include(CTest)
if(BUILD_TESTING)
  add_subdirectory(tests)
  add_executable(count-only bench/count_only.c)
  target_link_libraries(count-only PRIVATE core)
endif()
