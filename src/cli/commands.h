/* The table of commands and options. Parsing, help, the man page and completion are all made from it. */
#ifndef ET_CLI_COMMANDS_H
#define ET_CLI_COMMANDS_H

#include <earlytok/earlytok.h>
#include <stdbool.h>

#define LENGTH(array) (sizeof(array) / sizeof *(array))

/* The other exit statuses are those of et_outcome. */
enum { EXIT_REFUSED = 2 };

/* Options are described as dump keys are. The argument is NULL for an option that takes none. */
typedef et_key_help option_help;

typedef struct invocation invocation;

enum { MOST_OWN_OPTIONS = 12 };

typedef struct command {
    const char *name;
    const char *operands;
    size_t least, most; /* operands */
    bool reads_dumps;
    const char *summary, *description, *example;
    const option_help *options[MOST_OWN_OPTIONS + 1];
    et_analysis *analysis;
    /* Returns the exit status, or -1 with error set. NULL means run_analysis. */
    int (*run)(invocation *call, et_error *error);
    /* If not NULL, this program takes the command's place, and parses its options itself. */
    const char *program;
} command;

/* Each list is indexed from 0, and gives NULL past its last. */
const command *command_at(size_t index);
const option_help *common_option(size_t index);

/* NULL if there is none. */
const command *find_command(const char *name);

typedef enum {
    OPTION_FORMAT,
    OPTION_TABLE,
    OPTION_OUTPUT,
    OPTION_THREADS,
    OPTION_CONFIDENCE,
    OPTION_HELP
} common_id;

typedef enum { OWN_OPTION, COMMON_OPTION, KEY_OPTION } option_kind;
typedef void option_visitor(const option_help *option, option_kind kind, void *user);

/* Visits a command's own options, then the common ones, then the dump keys that it accepts. An own option
 * hides a key of the same name. */
void visit_options(const command *chosen, option_visitor *visit, void *user);

/* Whether the option's argument may be left out. */
bool may_stand_alone(const option_help *option);

/* The option's name as it is typed, with dashes for underscores. */
typedef struct option_name {
    char text[48];
} option_name;
option_name dashed(const char *name);

int run_analysis(invocation *call, et_error *error);
int run_report(invocation *call, et_error *error);
int run_convert(invocation *call, et_error *error);
int run_pairs(invocation *call, et_error *error);
int run_published(invocation *call, et_error *error);
int run_help(invocation *call, et_error *error);

#endif
