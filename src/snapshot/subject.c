#include "snapshot/subject.h"

#include "plan/identify.h"
#include "ptrace/obstacles.h"

bool subject_open(struct subject *out, struct address_space *space, struct error *err)
{
    address_space_survey(space, "");
    *out = (struct subject){space, .file = address_space_file_with(space, RUNTIME_ANY_MARKER)};
    if (!out->file)
        return obstacles_explain_no_runtime(space, err);
    if (!identify_runtime(&out->file->file, &out->plan.runtime, err))
        return false;
    if (out->plan.runtime.is_bytecode)
        return error_set(err, "it is bytecode; build it with ocamlopt");
    if (out->plan.runtime.is_stripped)
        return error_set(err, "it is statically linked and stripped, so its roots cannot be found; "
                              "take a build that has its symbols");
    out->layout = &runtime_layouts[out->plan.runtime.layout];
    out->heap = heap_layout_of(out->layout);
    return out->heap ||
           error_set(err, "gcblame cannot read the heap of OCaml %s", out->layout->version);
}

uint64_t subject_symbol(const struct subject *subject, enum runtime_symbol symbol)
{
    uint32_t address = subject->plan.runtime.symbols[symbol];
    return address ? subject->file->bias + address : 0;
}

uint64_t subject_find(const struct subject *subject, const char *name, const char *other_name)
{
    uint64_t address = loaded_file_find(subject->file, name);
    return address ? address : loaded_file_find(subject->file, other_name);
}

uint64_t subject_word(const struct subject *subject, uint64_t address)
{
    uint64_t word;
    return address_space_read(subject->space, address, &word, sizeof word) ? word : 0;
}
