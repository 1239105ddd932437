# Writes OUTPUT, which defines gcblame_build of wire/message.h, from the files that SOURCES lists.
foreach(source ${SOURCES})
  file(SHA1 ${source} digest)
  string(APPEND digests ${digest})
endforeach()
string(SHA1 digest "${digests}")
string(SUBSTRING ${digest} 0 16 digest)
file(WRITE ${OUTPUT} "#include <stdint.h>
__attribute__((visibility(\"default\"))) const uint64_t gcblame_build = 0x${digest};
")
