#pragma once

/* Adds the names of the OCaml functions that an executable exports to an stb_ds array, as
 * name_of_symbol spells them. Adds none if it cannot be read. The caller frees each. */
void function_names_add(char ***names, const char *path);
