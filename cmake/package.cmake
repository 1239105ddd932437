# What `cmake --install` installs, and the .deb that `cpack` makes of it.
# The folders are fixed, not those of GNUInstallDirs: gcblame looks for ../lib/gcblame from itself.
install(TARGETS gcblame DESTINATION bin)
install(TARGETS gcblame-agent gcblame-bare DESTINATION lib/gcblame)
install(DIRECTORY ${manual}/ DESTINATION share/man/man1 FILES_MATCHING PATTERN *.1)
install(FILES ${manual}/gcblame.bash DESTINATION share/bash-completion/completions RENAME gcblame)
# Under /usr, Debian's zsh looks only in the second.
install(FILES ${manual}/_gcblame DESTINATION share/zsh/site-functions)
install(FILES ${manual}/_gcblame DESTINATION share/zsh/vendor-completions)
install(DIRECTORY docs/ DESTINATION share/doc/gcblame)
install(DIRECTORY deploy DESTINATION share/doc/gcblame)
install(FILES ${web}/licences.txt DESTINATION share/doc/gcblame RENAME page-licences.txt)
install(FILES LICENSE DESTINATION share/doc/gcblame RENAME copyright)

# For scripts/release.
add_executable(launcher EXCLUDE_FROM_ALL packaging/launcher.c)
target_link_options(launcher PRIVATE -static -s -Wl,--gc-sections)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The gcblame authors")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "GC and allocation profiler for OCaml")
string(CONCAT CPACK_PACKAGE_DESCRIPTION
       "Says what an OCaml program's garbage collector costs, and which source lines\n"
       "cause it. It works on the binary that you already have, with no rebuild.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS libmicrohttpd12) # loaded by dlopen
set(CPACK_VERBATIM_VARIABLES ON)
include(CPack)
