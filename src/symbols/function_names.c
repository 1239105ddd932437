#include "symbols/function_names.h"

#include "base/containers.h"
#include "runtime/names.h"
#include "symbols/elf_file.h"

#include <fcntl.h>
#include <unistd.h>

void function_names_add(char ***names, const char *path)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return;
    struct elf_file file = {0};
    if (elf_file_open(&file, descriptor, &(struct error){0})) {
        for (size_t i = 0; i < file.symbol_count; i++) {
            const Elf64_Sym *symbol = &file.symbols[i];
            const char *name = elf_file_symbol_name(&file, symbol);
            if (ELF64_ST_TYPE(symbol->st_info) == STT_FUNC && name_is_ocaml_code(name))
                arrput(*names, name_of_symbol(name));
        }
        elf_file_close(&file);
    }
    close(descriptor);
}
