#include "help.h"

#include <ctype.h>
#include <string.h>

static void print_option_name(const option_help *option, option_kind kind, void *user)
{
    (void)kind, (void)user;
    printf(" --%s", dashed(option->name).text);
}

/* In an argument such as "L|full", words in lower case are typed as they stand. */
static void print_choices(const option_help *option, option_kind kind, void *user)
{
    (void)kind, (void)user;
    if (!option->argument || may_stand_alone(option) || option == common_option(OPTION_OUTPUT))
        return;
    printf("        --%s) words='", dashed(option->name).text);
    for (const char *choice = option->argument; *choice; choice += strspn(choice, "|")) {
        int length = (int)strcspn(choice, "|");
        if (islower((unsigned char)*choice))
            printf(" %.*s", length, choice);
        choice += length;
    }
    puts("' ;;");
}

static void print_command_case(const command *chosen)
{
    printf("    %s)\n        case $previous in\n", chosen->name);
    visit_options(chosen, print_choices, NULL);
    printf("        *) [[ $current == -* ]] && words='");
    visit_options(chosen, print_option_name, NULL);
    puts("' ;;\n        esac ;;");
}

void print_bash_completion(void)
{
    printf("# Bash completion for earlytok, from `earlytok help bash`.\n"
           "_earlytok() {\n"
           "    local current=$2 previous=$3 words='' commands='");
    for (size_t i = 0; command_at(i); i++)
        printf(" %s", command_at(i)->name);
    puts("'\n"
         "    [[ $previous == = ]] && previous=${COMP_WORDS[COMP_CWORD - 2]}\n"
         "    case ${COMP_WORDS[1]} in");
    for (size_t i = 0; command_at(i); i++)
        print_command_case(command_at(i));
    puts("    esac\n"
         "    [[ ${COMP_WORDS[1]} == help ]] && words=\"$commands keys man markdown bash\"\n"
         "    ((COMP_CWORD == 1)) && words=\"$commands --help --version\"\n"
         "    mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$current\")\n"
         "}\n"
         "complete -o default -F _earlytok earlytok");
}
