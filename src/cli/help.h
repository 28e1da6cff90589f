/* Help, the manual and completion, all from the table of commands. */
#ifndef ET_CLI_HELP_H
#define ET_CLI_HELP_H

#include "commands.h"

#include <stdio.h>

void print_overview(FILE *out);
void print_command_help(const command *chosen);
void print_bash_completion(void);

#endif
