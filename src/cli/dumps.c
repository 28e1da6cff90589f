#include "dumps.h"

#include "hand_over.h"
#include "message.h"
#include "operand.h"
#include "progress.h"

#include <stdlib.h>
#include <string.h>

/* "run.csv window=512" is an easy slip, and "no such file" would not explain it. */
static int refuse_loose_key(const char *operand, et_error *error)
{
    size_t length = strcspn(operand, "=,");
    for (size_t i = 0; et_dump_key(i); i++) {
        const char *key = et_dump_key(i)->name;
        if (strlen(key) == length && strncmp(key, operand, length) == 0 && !names_a_dump(operand)) {
            refuse(error, "'%s' is a key, not a file", operand);
            return advise(error, "join it to its dump with a comma and no space: FILE,%s", operand);
        }
    }
    return 0;
}

/* A number that names no file was meant as an option's value, as in "plan 512". */
static int refuse_loose_number(const command *chosen, const char *operand, et_error *error)
{
    if (!*operand || operand[strspn(operand, "0123456789")] || names_a_dump(operand))
        return 0;
    refuse(error, "'%s' names no dump, and a number needs an option before it", operand);
    return advise(error, "for example: %s", chosen->example);
}

static int check_words(const invocation *call, et_error *error)
{
    if (call->key_count && !call->operand_count) {
        refuse(error, "--%s describes a dump, and %s was given none", call->keys[0].name,
               call->command->name);
        return advise(error, "leave it out, or name the dumps");
    }
    for (size_t i = 0; i < call->operand_count; i++)
        if (refuse_loose_key(call->operands[i], error) ||
            refuse_loose_number(call->command, call->operands[i], error))
            return -1;
    return 0;
}

static int apply_default_keys(const invocation *call, et_dump *dump, et_error *error)
{
    /* Backwards, so that the last of a repeated option wins. */
    for (size_t i = call->key_count; i-- > 0;)
        if (et_dump_set_default(dump, call->keys[i].name, call->keys[i].value, error))
            return -1;
    return 0;
}

et_dump **open_dumps(const invocation *call, et_error *error)
{
    if (check_words(call, error))
        return NULL;
    start_progress(call->options);
    et_dump **dumps = calloc(call->operand_count + 1, sizeof *dumps);
    if (!dumps) {
        refuse(error, "out of memory");
        return NULL;
    }
    for (size_t i = 0; i < call->operand_count; i++) {
        dumps[i] = et_dump_open(call->operands[i], error);
        if (!dumps[i] || apply_default_keys(call, dumps[i], error)) {
            close_dumps(dumps);
            return NULL;
        }
    }
    hand_over_for_arrow(call, dumps);
    return dumps;
}

void close_dumps(et_dump **dumps)
{
    end_progress();
    for (size_t i = 0; dumps && dumps[i]; i++)
        et_dump_close(dumps[i]);
    free(dumps);
}
