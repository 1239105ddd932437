/* Whether a binary's modules were built with it or came from installed libraries. Its frame tables
 * cannot say: each names its files from the top of its own project. So this looks at the files
 * around the binary, while they are as they were when it ran. It opens none of them. */
#pragma once

#include <stdbool.h>

struct source_tree {
    char *binary;  /* its path */
    char *context; /* the folder under dune's _build that has a copy of every source; or NULL */
    struct {
        char *key; /* file */
        int value;
    } * known;
};

enum source_home { HOME_UNKNOWN, HOME_PROJECT, HOME_INSTALLED };

void source_tree_open(struct source_tree *out, int descriptor);
void source_tree_close(struct source_tree *tree);

/* `function` is as in source, and `file` as given to the compiler. */
enum source_home source_tree_find(struct source_tree *tree, const char *function, const char *file);
