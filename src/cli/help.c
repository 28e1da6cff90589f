#include "help.h"

#include "invocation.h"
#include "page.h"

#include <ctype.h>
#include <string.h>

enum { LINE_SIZE = 256 };

static const char SUMMARY[] = "tell the early-token curse from real long-range use, given per-token losses";

typedef struct page {
    const page_form *form;
    FILE *out;
} page;

static void write_option(page to, const option_help *option)
{
    const char *letter = "";
    if (option == common_option(OPTION_OUTPUT))
        letter = "-o, ";
    if (option == common_option(OPTION_HELP))
        letter = "-h, ";
    char term[LINE_SIZE];
    snprintf(term, sizeof term, "%s--%s%s%s", letter, option->name, option->argument ? " " : "",
             option->argument ? option->argument : "");
    to.form->item(to.out, term, option->help);
}

static void write_common_options(page to)
{
    to.form->heading(to.out, "Common options");
    to.form->start_list(to.out, "Option");
    for (size_t i = 0; common_option(i); i++)
        write_option(to, common_option(i));
}

static void write_dump_syntax(page to)
{
    to.form->paragraph(to.out, "A dump is a file of per-token scores, a folder of shards, or - for standard "
                               "input. Keys after it say what the file does not. Each key is also an option, "
                               "such as --window 512, for all the dumps that do not set it themselves.");
    to.form->code(to.out, "PATH[,key=value]...");
}

static void write_keys(page to)
{
    to.form->heading(to.out, "Dumps and their keys");
    write_dump_syntax(to);
    to.form->start_list(to.out, "Key");
    for (size_t i = 0; et_dump_key(i); i++) {
        const et_key_help *key = et_dump_key(i);
        bool is_optional = may_stand_alone(key);
        char term[LINE_SIZE], sentence[LINE_SIZE];
        snprintf(sentence, sizeof sentence, "%c%s.", toupper((unsigned char)key->help[0]), key->help + 1);
        snprintf(term, sizeof term, "%s%s=%s", key->name, is_optional ? "[" : "",
                 key->argument + is_optional);
        to.form->item(to.out, term, sentence);
    }
}

static void write_command(page to, const command *chosen)
{
    char line[LINE_SIZE];
    snprintf(line, sizeof line, "%s.", chosen->summary);
    to.form->paragraph(to.out, line);
    snprintf(line, sizeof line, "earlytok %s [OPTION...]%s%s", chosen->name, *chosen->operands ? " " : "",
             chosen->operands);
    to.form->code(to.out, line);
    to.form->paragraph(to.out, chosen->description);
    if (chosen->options[0])
        to.form->start_list(to.out, "Option");
    for (const option_help *const *own = chosen->options; *own; own++)
        write_option(to, *own);
    to.form->paragraph(to.out, "For example:");
    to.form->code(to.out, chosen->example);
}

static void write_introduction(page to)
{
    to.form->title(to.out, SUMMARY);
    to.form->code(to.out, "earlytok COMMAND [OPTION...] DUMP...");
}

static void write_exit_statuses(page to)
{
    to.form->heading(to.out, "Exit status");
    to.form->start_list(to.out, "Status");
    to.form->item(to.out, "0", "Done.");
    to.form->item(to.out, "1", "A gate failed.");
    to.form->item(to.out, "2", "Bad usage or input, or the output could not be written.");
    to.form->item(to.out, "3", "A gate lacks evidence.");
}

void print_overview(FILE *out)
{
    page to = {&terminal_form, out};
    write_introduction(to);
    to.form->heading(out, "Commands");
    fputc('\n', out);
    for (size_t i = 0; command_at(i); i++)
        fprintf(out, "  %-11s%s\n  %-11s  %s\n", command_at(i)->name, command_at(i)->summary, "",
                command_at(i)->example);
    write_dump_syntax(to);
    write_common_options(to);
    write_exit_statuses(to);
    to.form->paragraph(out, "See also: earlytok COMMAND --help, earlytok help keys, earlytok --version.");
}

void print_command_help(const command *chosen)
{
    page to = {&terminal_form, stdout};
    printf("earlytok %s\n", chosen->name);
    write_command(to, chosen);
    if (!chosen->program)
        write_common_options(to);
    if (chosen->reads_dumps) {
        write_dump_syntax(to);
        to.form->paragraph(stdout, "earlytok help keys lists them.");
    }
}

static void print_manual(const page_form *form)
{
    page to = {form, stdout};
    write_introduction(to);
    form->paragraph(stdout,
                    "Results go to standard output, and messages to standard error. Losses are in nats. "
                    "earlytok --version prints the version.");
    form->start_list(stdout, "Command");
    for (size_t i = 0; command_at(i); i++)
        form->item(stdout, command_at(i)->name, command_at(i)->summary);
    write_common_options(to);
    write_keys(to);
    for (size_t i = 0; command_at(i); i++) {
        form->heading(stdout, command_at(i)->name);
        write_command(to, command_at(i));
    }
    write_exit_statuses(to);
}

int run_help(invocation *call, et_error *error)
{
    const char *topic = call->operand_count ? call->operands[0] : NULL;
    if (!topic)
        print_overview(stdout);
    else if (strcmp(topic, "keys") == 0)
        write_keys((page){&terminal_form, stdout});
    else if (strcmp(topic, "man") == 0)
        print_manual(&man_form);
    else if (strcmp(topic, "markdown") == 0)
        print_manual(&markdown_form);
    else if (strcmp(topic, "bash") == 0)
        print_bash_completion();
    else if (require_command(topic, error))
        print_command_help(find_command(topic));
    else
        return -1;
    return 0;
}
