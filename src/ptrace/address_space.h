/* The memory of a running process, and the files whose code is mapped in it. */
#pragma once

#include "symbols/elf_file.h"

#include <sys/types.h>

struct loaded_file {
    char *path;
    bool is_replaced;    /* the path now names another file, or none */
    uint64_t start, end; /* of all its mappings */
    uint64_t bias;
    int descriptor;       /* -1 unless a file with the same content could be opened */
    struct elf_file file; /* empty without a descriptor */
};

struct address_space {
    pid_t pid;
    int memory;                /* fails once the process has ended or become another program */
    struct loaded_file *files; /* stb_ds array, by rising address */
};

/* Sets errno on failure. */
bool address_space_open(struct address_space *out, pid_t pid);
void address_space_close(struct address_space *space);

/* Lists the files afresh, which ends the life of pointers to them. `agent` is the path of our own
 * agent, which stands in for an identical copy. */
void address_space_survey(struct address_space *space, const char *agent);

bool address_space_read(const struct address_space *space, uint64_t address, void *out,
                        size_t size_bytes);

/* Writes to code too. */
bool address_space_write(const struct address_space *space, uint64_t address, const void *bytes,
                         size_t size_bytes);

/* False once the process has ended, or become another program. */
bool address_space_exists(const struct address_space *space);

/* These return NULL if there is none. */
struct loaded_file *address_space_file_at(const struct address_space *space, uint64_t address);
struct loaded_file *address_space_file_with(const struct address_space *space, const char *symbol);
struct loaded_file *address_space_agent(const struct address_space *space);

void loaded_file_close(struct loaded_file *mapped);

/* 0 if the file, which may be NULL, does not define it. */
uint64_t loaded_file_find(struct loaded_file *mapped, const char *symbol);

/* Unused bytes that may be executed, between the end of some file's code and the end of its last
 * page. 0 if no file has so many. */
uint64_t address_space_find_slack(const struct address_space *space, size_t size_bytes);
