#include "invocation.h"

#include "message.h"
#include "operand.h"

#include <assert.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_OPTIONS = 128, OPERAND = 1, FIRST_OPTION = 256 };

/* What one command accepts. getopt_long returns FIRST_OPTION plus an index into known. */
typedef struct grammar {
    struct known_option {
        const option_help *help;
        option_kind kind;
        option_name name;
    } known[MOST_OPTIONS];
    size_t count;
    struct option spellings[2 * MOST_OPTIONS + 1];
    size_t spelling_count;
} grammar;

static void learn_option(const option_help *help, option_kind kind, void *user)
{
    grammar *rules = user;
    assert(rules->count < MOST_OPTIONS);
    struct known_option *known = &rules->known[rules->count];
    *known = (struct known_option){help, kind, dashed(help->name)};
    int argument = no_argument;
    if (help->argument)
        argument = may_stand_alone(help) ? optional_argument : required_argument;
    struct option spelling = {known->name.text, argument, NULL, FIRST_OPTION + (int)rules->count++};
    rules->spellings[rules->spelling_count++] = spelling;
    if (strchr(help->name, '_')) {
        spelling.name = help->name;
        rules->spellings[rules->spelling_count++] = spelling;
    }
}

const command *require_command(const char *name, et_error *error)
{
    const command *found = find_command(name);
    if (found)
        return found;
    suggestion best = {.word = name};
    for (size_t i = 0; command_at(i); i++)
        consider(&best, command_at(i)->name);
    refuse(error, "'%s' is not a command", name);
    if (name[0] == '-' || (!best.name && names_a_dump(name)))
        advise(error, "the command comes first, as in: earlytok ppl DUMP --format json");
    else if (best.name)
        advise(error, "did you mean %s?", best.name);
    else
        advise(error, "earlytok --help lists them");
    return NULL;
}

static int refuse_option(const grammar *rules, const command *chosen, const char *word, et_error *error)
{
    char name[sizeof(option_name)];
    const char *start = word + strspn(word, "-");
    snprintf(name, sizeof name, "%.*s", (int)strcspn(start, "="), start);
    suggestion best = {.word = name};
    for (size_t i = 0; i < rules->count; i++)
        consider(&best, rules->known[i].name.text);
    refuse(error, "%s has no option %s", chosen->name, word);
    if (best.name)
        return advise(error, "did you mean --%s?", best.name);
    return advise(error, "earlytok %s --help lists its options", chosen->name);
}

static int take_common_option(invocation *call, const option_help *option, const char *value, et_error *error)
{
    switch (option - common_option(0)) {
    case OPTION_FORMAT:
        call->format = value;
        return 0;
    case OPTION_TABLE:
        call->table = value;
        return 0;
    case OPTION_OUTPUT:
        /* An unset variable in a script must not send the output elsewhere. */
        if (!value || !*value)
            return refuse(error, "the output's name is empty");
        call->output = strcmp(value, "-") == 0 ? NULL : value;
        return 0;
    case OPTION_HELP:
        call->wants_help = true;
        return 0;
    default:
        return et_options_set(call->options, option->name, value, error);
    }
}

/* getopt_long reads an optional argument only after "=", but "--nll loss" is as natural as "--nll run.npy".
 */
static const char *take_detached_value(const invocation *call)
{
    const char *next = call->words[optind];
    if (!next || next[0] == '-' || names_a_dump(next))
        return NULL;
    bool is_only_operand = call->operand_count == 0 && !call->words[optind + 1];
    return is_only_operand ? NULL : call->words[optind++];
}

static int take_option(invocation *call, const struct known_option *option, et_error *error)
{
    const char *value = !optarg && may_stand_alone(option->help) ? take_detached_value(call) : optarg;
    if (option->kind == COMMON_OPTION)
        return take_common_option(call, option->help, value, error);
    call->names_figures |= strcmp(option->help->name, "figures") == 0;
    if (option->kind == OWN_OPTION)
        return et_options_set(call->options, option->help->name, value, error);
    call->keys[call->key_count++] = (default_key){option->help->name, value};
    return 0;
}

static int take_word(invocation *call, const grammar *rules, int code, const char *word, et_error *error)
{
    switch (code) {
    case OPERAND:
        call->operands[call->operand_count++] = optarg;
        return 0;
    case 'o':
        return take_common_option(call, common_option(OPTION_OUTPUT), optarg, error);
    case 'h':
        return take_common_option(call, common_option(OPTION_HELP), NULL, error);
    case ':':
        return refuse(error, "%s needs a value", word);
    case '?':
        return refuse_option(rules, call->command, word, error);
    default:
        return take_option(call, &rules->known[code - FIRST_OPTION], error);
    }
}

static int check_operand_count(const invocation *call, et_error *error)
{
    const command *chosen = call->command;
    if (call->operand_count > chosen->most)
        refuse(error, "%s did not expect '%s'", chosen->name, call->operands[chosen->most]);
    else if (call->operand_count < chosen->least)
        refuse(error, "%s needs %s", chosen->name, chosen->operands);
    else
        return 0;
    return advise(error, "for example: %s", chosen->example);
}

static int protect_inputs(const invocation *call, et_error *error)
{
    for (size_t i = 0; call->output && i < call->operand_count; i++) {
        if (would_overwrite(call->output, call->operands[i])) {
            refuse(error, "%s is both an input and the output", call->output);
            return advise(error, "give -o another name");
        }
    }
    return 0;
}

int parse_invocation(int count, char **words, invocation *call, et_error *error)
{
    *call = (invocation){.command = require_command(words[0], error), .words = words};
    if (!call->command)
        return -1;
    call->operands = calloc(count, sizeof *call->operands);
    call->keys = calloc(count, sizeof *call->keys);
    call->options = et_options_new();
    if (!call->operands || !call->keys || !call->options)
        return refuse(error, "out of memory");

    grammar rules = {0};
    visit_options(call->command, learn_option, &rules);
    while (!call->wants_help && words[optind]) {
        const char *word = words[optind];
        /* Standard input with keys would read as a cluster of short options. */
        if (strncmp(word, "-,", 2) == 0) {
            call->operands[call->operand_count++] = words[optind++];
            continue;
        }
        /* "-" keeps operands in place, and ":" leaves the messages to us. */
        int code = getopt_long(count, words, "-:o:h", rules.spellings, NULL);
        if (code == -1)
            break;
        if (take_word(call, &rules, code, word, error))
            return -1;
    }
    if (call->wants_help)
        return 0;
    while (optind < count)
        call->operands[call->operand_count++] = words[optind++];
    if (check_operand_count(call, error))
        return -1;
    return protect_inputs(call, error);
}

void free_invocation(invocation *call)
{
    free(call->operands);
    free(call->keys);
    et_options_free(call->options);
}
