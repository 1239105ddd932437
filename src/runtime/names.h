/* Turns the compiler's names into those of the source. The caller frees each result. */
#pragma once

#include <stdbool.h>

/* From a location: "Dune__exe__Index.add" gives "Index.add". */
char *name_of_scope(const char *scope);

/* From a symbol: "camlStdlib__Hashtbl__add_512" gives "Stdlib.Hashtbl.add". Others stay as is. */
char *name_of_symbol(const char *symbol);

/* A stub that builds the closure of a partial application. */
bool name_is_partial_application(const char *symbol);

/* Code that ocamlopt made, as opposed to the runtime or other C. */
bool name_is_ocaml_code(const char *symbol);

/* Generated code that only passes a call on, and means nothing in a stack. */
bool name_is_glue(const char *symbol);

/* A routine of the runtime that only switches from OCaml to C. */
bool name_only_switches(const char *symbol);

/* Begins the name of OCaml code with no symbol. */
#define NAME_OF_UNNAMED_FUNCTION "(unnamed function"
