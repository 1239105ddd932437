/* Every executable and plugin that an agent has asked about, each read and planned once. */
#pragma once

#include "runtime/layout.h"
#include "symbols/ocaml_code.h"
#include "symbols/source_tree.h"
#include "wire/plan.h"

#include <sys/stat.h>

enum { MAX_BINARIES = 4096 };

struct binary {
    struct stat identity;
    char *refusal; /* why it cannot be profiled; if set, nothing below is */
    struct elf_file file;
    struct ocaml_code code;     /* empty if no lines are counted */
    struct source_tree sources; /* likewise */
    const struct runtime_layout *layout;
    struct plan *plan;
    int plan_descriptor;
    size_t unmatched_sites, starts;
};

struct binaries {
    bool is_sampled;   /* where the runtime allows: then no site is planned, */
    bool needs_frames; /* and no frame either unless this is set */

    struct binary **all; /* stb_ds array, by rising frame ids */
    uint64_t last_frame_id;
    size_t copied_bytes; /* of code, for programs that start often */
};

/* Plans the file, unless that has been done. `runtime` is NULL for the file that holds the runtime
 * itself, and otherwise its version. Returns NULL at the limit. */
struct binary *binaries_get(struct binaries *binaries, int descriptor,
                            const struct runtime_layout *runtime, bool wants_lines);

/* For a file that holds a runtime and was not refused, before its plan is sent. */
void binaries_note_start(struct binaries *binaries, struct binary *binary, int descriptor);

struct planned_frame {
    struct binary *binary;
    const struct plan_frame *frame; /* NULL if the plan has none */
    uint64_t descriptor;            /* its address; 0 for an id that was never given out */
};

struct planned_frame binaries_find_frame(const struct binaries *binaries, uint32_t frame_id);

/* Whether a file was rewritten before all that was needed of it had been read. */
bool binaries_have_changed(const struct binaries *binaries);

void binaries_free(struct binaries *binaries);
