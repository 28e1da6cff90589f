/* One command line, parsed. */
#ifndef ET_CLI_INVOCATION_H
#define ET_CLI_INVOCATION_H

#include "commands.h"

typedef struct default_key {
    const char *name, *value;
} default_key;

/* Text points into argv. */
struct invocation {
    const command *command;
    char **words; /* from the command's name on, ending in NULL */
    const char **operands;
    size_t operand_count;
    default_key *keys;
    size_t key_count;
    const char *format, *table, *output; /* NULL where not given */
    et_options *options;
    bool wants_help;
    bool names_figures; /* --figures was given */
};

/* words starts at the command's name. Call free_invocation even after a failure. */
int parse_invocation(int count, char **words, invocation *call, et_error *error);
void free_invocation(invocation *call);

/* The command of that name, or NULL with error set. */
const command *require_command(const char *name, et_error *error);

#endif
