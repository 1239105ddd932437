pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

file(GLOB unit_tests CONFIGURE_DEPENDS unit/*_test.c)
foreach(source ${unit_tests})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE core PkgConfig::CMOCKA)
  add_test(NAME ${name} COMMAND ${name})
endforeach()

# Debian's own Python, which has python3-pytest even where another one comes first on PATH.
find_program(PYTHON python3 HINTS /usr/bin REQUIRED)
file(GLOB end_to_end_tests CONFIGURE_DEPENDS e2e/test_*.py)
foreach(source ${end_to_end_tests})
  get_filename_component(name ${source} NAME_WE)
  add_test(NAME ${name} COMMAND ${PYTHON} -B -m pytest -q -rs -p no:cacheprovider ${source})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT GCBLAME_BUILD=${CMAKE_BINARY_DIR})
endforeach()
