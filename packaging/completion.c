#include "manual.h"

#include "base/containers.h"
#include "base/macros.h"

enum value_kind { VALUE_CHOICE, VALUE_FILE, VALUE_FOLDER, VALUE_PID, VALUE_OTHER };

static enum value_kind value_kind(const struct flag *flag)
{
    static const struct {
        const char *name;
        enum value_kind kind;
    } kinds[] = {{"FILE", VALUE_FILE},  {"OUT", VALUE_FILE},      {"PAGE", VALUE_FILE},
                 {"DIR", VALUE_FOLDER}, {"FOLDER", VALUE_FOLDER}, {"PID", VALUE_PID}};
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (strcmp(flag->value, kinds[i].name) == 0)
            return kinds[i].kind;
    return strchr(flag->value, '|') ? VALUE_CHOICE : VALUE_OTHER;
}

static void write_choices(FILE *out, const struct flag *flag)
{
    for (const char *at = flag->value; *at; at++)
        fputc(*at == '|' ? ' ' : *at, out);
}

static void write_bash_value(FILE *out, const struct flag *flag)
{
    static const char *const names[] = {[VALUE_FILE] = ":file",
                                        [VALUE_FOLDER] = ":directory",
                                        [VALUE_PID] = ":pid",
                                        [VALUE_OTHER] = ":other"};
    if (flag->value && value_kind(flag) == VALUE_CHOICE)
        write_choices(out, flag);
    else if (flag->value)
        fputs(names[value_kind(flag)], out);
}

static void write_bash_command(FILE *out, const struct command *command)
{
    fprintf(out, "    %s)\n      launches=%s\n      values=(\n", command->name,
            command->launches ? "true" : "false");
    const struct flag **flags = command_flags(command);
    arreach (flag, flags) {
        fprintf(out, "        [--%s]='", (*flag)->name);
        write_bash_value(out, *flag);
        if ((*flag)->letter) {
            fprintf(out, "' [-%c]='", (*flag)->letter);
            write_bash_value(out, *flag);
        }
        fputs("'\n", out);
    }
    arrfree(flags);
    fputs("      ) ;;\n", out);
}

/* Bash splits --by=line into three words. */
static const char bash_logic[] =
    "  local at word wanted=\n"
    "  for ((at = 2; at <= COMP_CWORD; at++)); do\n"
    "    word=${COMP_WORDS[at]}\n"
    "    if [[ $wanted && $word == = ]]; then\n"
    "      ((at < COMP_CWORD)) || current=\n"
    "    elif [[ $wanted ]]; then\n"
    "      ((at == COMP_CWORD)) || wanted=\n"
    "    elif [[ $word == -* ]] && ((at == COMP_CWORD)); then\n"
    "      wanted=${!values[*]}\n"
    "    elif [[ $word == -- ]]; then\n"
    "      ((at++))\n"
    "      break\n"
    "    elif [[ $word == -* ]]; then\n"
    "      wanted=${values[$word]-}\n"
    "    elif $launches; then\n"
    "      break\n"
    "    fi\n"
    "  done\n"
    "  if [[ ! $wanted ]] && $launches; then\n"
    "    declare -F _command_offset >/dev/null && { _command_offset \"$at\"; return; }\n"
    "    ((at < COMP_CWORD)) || wanted=:command\n"
    "  fi\n"
    "  case ${wanted:=:file} in\n"
    "    :other) ;;\n"
    "    :pid) mapfile -t COMPREPLY < <(cd /proc && compgen -G \"${current:-[0-9]}*\") ;;\n"
    "    :*)\n"
    "      compopt -o filenames\n"
    "      mapfile -t COMPREPLY < <(compgen -A \"${wanted#:}\" -- \"$current\") ;;\n"
    "    *) mapfile -t COMPREPLY < <(compgen -W \"$wanted\" -- \"$current\") ;;\n"
    "  esac\n"
    "}\n"
    "complete -F _gcblame gcblame\n";

void completion_write_bash(FILE *out)
{
    fputs("# shellcheck shell=bash\n"
          "_gcblame() {\n"
          "  local current=${COMP_WORDS[COMP_CWORD]} launches=false\n"
          "  local -A values=()\n"
          "  if ((COMP_CWORD == 1)); then\n"
          "    mapfile -t COMPREPLY < <(compgen -W '",
          out);
    commandeach (command)
        fprintf(out, "%s ", (*command)->name);
    fputs("--help --version' -- \"$current\")\n    return\n  fi\n  case ${COMP_WORDS[1]} in\n",
          out);
    commandeach (command)
        write_bash_command(out, *command);
    fprintf(out, "  esac\n%s", bash_logic);
}

/* For use between single quotes, in a specification of _arguments or _describe. */
static void write_zsh_text(FILE *out, const char *text)
{
    for (; *text; text++) {
        if (*text == '\'')
            fputs("'\\''", out);
        else
            fprintf(out, "%s%c", strchr("[]:\\", *text) ? "\\" : "", *text);
    }
}

static void write_zsh_flag(FILE *out, const struct flag *flag)
{
    static const char *const actions[] = {[VALUE_FILE] = "_files",
                                          [VALUE_FOLDER] = "_files -/",
                                          [VALUE_PID] = "_pids",
                                          [VALUE_OTHER] = " "};
    fputs("      '*'", out);
    if (flag->letter)
        fprintf(out, "{-%c%s,", flag->letter, flag->value ? "+" : "");
    fprintf(out, "--%s%s%s'[", flag->name, flag->value ? "=" : "", flag->letter ? "}" : "");
    write_zsh_text(out, flag->help);
    fputc(']', out);
    if (flag->value && value_kind(flag) == VALUE_CHOICE) {
        fprintf(out, ":%s:(", flag->name);
        write_choices(out, flag);
        fputc(')', out);
    } else if (flag->value) {
        fputc(':', out);
        write_zsh_text(out, flag->value);
        fprintf(out, ":%s", actions[value_kind(flag)]);
    }
    fputs("' \\\n", out);
}

void completion_write_zsh(FILE *out)
{
    fputs("#compdef gcblame\n\nlocal -a subcommands=(\n", out);
    commandeach (command) {
        fprintf(out, "  '%s:", (*command)->name);
        write_zsh_text(out, (*command)->summary);
        fputs("'\n", out);
    }
    fputs(")\n"
          "if ((CURRENT == 2)); then\n"
          "  [[ $PREFIX == -* ]] && subcommands=(--help --version)\n"
          "  _describe command subcommands\n"
          "  return\n"
          "fi\n"
          "shift words\n"
          "((CURRENT--))\n"
          "case $words[1] in\n",
          out);
    commandeach (command) {
        fprintf(out, "  %s)\n    _arguments -S \\\n", (*command)->name);
        const struct flag **flags = command_flags(*command);
        arreach (flag, flags)
            write_zsh_flag(out, *flag);
        arrfree(flags);
        fputs((*command)->launches
                  ? "      '(-)1:program:_command_names -e' '*::argument:_normal' ;;\n"
                  : "      '*:file:_files' ;;\n",
              out);
    }
    fputs("esac\n", out);
}
