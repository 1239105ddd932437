# The files of the HTML pages, which src/output/html/page.c embeds. A source release carries them in
# web/prebuilt, and then needs neither npm nor a compiler for WebAssembly.
set(web_source ${CMAKE_SOURCE_DIR}/web)
if(EXISTS ${web_source}/prebuilt)
  set(web ${web_source}/prebuilt)
elseif(GCBLAME_NATIVE_BUILD)
  set(web ${GCBLAME_NATIVE_BUILD}/web)
else()
  set(web ${CMAKE_BINARY_DIR}/web)
  include(cmake/web_script.cmake)
  include(cmake/web_engine.cmake)
endif()

set(web_files ${web}/page.js ${web}/page.css ${web}/engine.wasm ${web}/licences.txt)
add_custom_target(web DEPENDS ${web_files})
add_dependencies(core web)
set_source_files_properties(src/output/html/page.c PROPERTIES
                            COMPILE_DEFINITIONS WEB_FOLDER="${web}" OBJECT_DEPENDS "${web_files}")
target_link_libraries(core PUBLIC resolv)
