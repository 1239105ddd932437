/* A static program that has been stripped has no symbols at all. This gives it back enough of them
 * to time its collector and count its allocation sites. */
#pragma once

#include "symbols/elf_file.h"

/* Whether it seems to hold an OCaml runtime, and has no symbols for that. Quick. */
bool stripped_is_ocaml(struct elf_file *file);

/* Whether a packer has compressed it. */
bool stripped_is_packed(int descriptor);

/* If stripped_is_ocaml, sets the file's `recovery`, and its symbols if that has no failure. */
void stripped_recover(struct elf_file *file);
