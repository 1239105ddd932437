#include "manual.h"

#include "base/memory.h"

#include <err.h>
#include <unistd.h>

static FILE *create(const char *name)
{
    FILE *file = fopen(name, "w");
    if (!file)
        err(1, "cannot write %s", name);
    return file;
}

static void finish(FILE *file)
{
    if (ferror(file) || fclose(file))
        err(1, "cannot write the manual");
}

static void write_file(const char *name, void (*writer)(FILE *out))
{
    FILE *file = create(name);
    writer(file);
    finish(file);
}

int main(int argc, char **argv)
{
    if (argc != 2 || chdir(argv[1]))
        errx(2, "usage: write-manual EXISTING_FOLDER");
    commandeach (command) {
        char *name = memory_format("gcblame-%s.1", (*command)->name);
        FILE *file = create(name);
        man_write_command(file, *command);
        finish(file);
        free(name);
    }
    write_file("gcblame.1", man_write_overview);
    write_file("gcblame.bash", completion_write_bash);
    write_file("_gcblame", completion_write_zsh);
    write_file("commands.md", markdown_write);
    return 0;
}
