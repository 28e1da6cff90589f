/* The commands that write a table of scores. */
#include "analyse.h"
#include "dumps.h"
#include "message.h"
#include "progress.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

static int check_format(const invocation *call, et_error *error)
{
    const char *named = format_of_path(call->output);
    bool asks_for_csv = call->format && strcasecmp(call->format, "csv") == 0;
    if (asks_for_csv && !(named && strcmp(named, "csv") == 0)) {
        refuse(error, "%s takes the format from the output's name", call->command->name);
        return advise(error, "for CSV, give a name that ends in .csv");
    }
    return 0;
}

int run_convert(invocation *call, et_error *error)
{
    if (!call->output) {
        refuse(error, "convert needs a file to write");
        return advise(error, "give -o OUT.h5 or -o OUT.csv");
    }
    if (check_format(call, error))
        return -1;
    et_dump **dumps = open_dumps(call, error);
    if (!dumps)
        return -1;
    defer_signals();
    int status = et_convert(dumps[0], call->output, call->options, error);
    close_dumps(dumps);
    return status;
}

int run_pairs(invocation *call, et_error *error)
{
    if (call->format && strcasecmp(call->format, "csv") != 0) {
        refuse(error, "pairs writes CSV and HDF5, not %s", call->format);
        return advise(error, "leave out --format, and give -o OUT.csv or -o OUT.h5");
    }
    /* The table keeps the text's control characters, which would drive a terminal. */
    if (!call->output && isatty(STDOUT_FILENO)) {
        refuse(error, "pairs does not print its table on a terminal");
        return advise(error, "give -o OUT.csv or -o OUT.h5, or pipe it to a program");
    }
    if (call->output && check_format(call, error))
        return -1;
    et_dump **dumps = open_dumps(call, error);
    if (!dumps)
        return -1;
    defer_signals();
    et_result *result = et_write_pairs(dumps, call->operand_count, call->output, call->options, error);
    close_dumps(dumps);
    /* Standard output may hold the table, so what is said of it goes to standard error. */
    print_findings(result);
    int status = result ? print_result(stderr, result, "text", NULL, error) : -1;
    et_result_free(result);
    return status;
}
