/* The executables and libraries that CPU samples have landed in, and the frames of their code. */
#pragma once

#include "collect/stack_builder.h"
#include "symbols/debug_file.h"
#include "wire/cpu.h"

struct code_file {
    uint64_t device, inode, modified_ns;
    char *path;
    struct binary *binary; /* if it holds OCaml code */
    struct debug_file debug;
    struct {
        uint64_t key, value;
    } * frames; /* by address */
};

struct code_files {
    struct code_file **all; /* stb_ds array */
};

/* The file that process `pid` has described. Returns NULL at the limit. */
struct code_file *code_files_get(struct code_files *files, const struct binaries *binaries,
                                 pid_t pid, const struct cpu_object_record *object,
                                 const char *path);

/* The profile's frame for an address as linked, or 0 if the code there has no name. */
uint64_t code_file_frame(struct code_file *file, struct profile *profile, uint64_t address);

void code_files_free(struct code_files *files);
