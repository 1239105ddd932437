#include "agent/patch/patched_copy.h"

bool patched_copy_install(const struct module *module, const struct generated_layout *layout)
{
    const struct plan *plan = module->plan;
    uintptr_t start = plan_page_start(plan, module->code_start);
    size_t size = plan_code_pages_bytes(plan);
    char *copy = (char *)plan + plan->patched_copy_offset;
    bool is_executable = !*module->path; /* a library's file may have been replaced */
    /* A debugger, the loader or another library may have changed the code. */
    return plan->patched_copy_offset && is_executable &&
           (uintptr_t)module->common == module->bias + generated_usual_address(plan, layout) &&
           host_pages_are_unwritten(start / plan->page_bytes, size / plan->page_bytes) &&
           host_protect_code(copy, size, false) && host_move_pages(copy, size, start);
}
