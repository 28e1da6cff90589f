#include "analyse.h"
#include "dumps.h"
#include "message.h"
#include "progress.h"

#include <string.h>
#include <strings.h>

static int check_output(const invocation *call, et_error *error)
{
    if (!call->output) {
        refuse(error, "convert needs a file to write");
        return advise(error, "give -o OUT.h5 or -o OUT.csv");
    }
    const char *named = format_of_path(call->output);
    bool asks_for_csv = call->format && strcasecmp(call->format, "csv") == 0;
    if (asks_for_csv && !(named && strcmp(named, "csv") == 0)) {
        refuse(error, "convert takes the format from the output's name");
        return advise(error, "for CSV, give a name that ends in .csv");
    }
    return 0;
}

int run_convert(invocation *call, et_error *error)
{
    if (check_output(call, error))
        return -1;
    start_progress(call->options);
    et_dump **dumps = open_dumps(call, error);
    if (!dumps)
        return -1;
    defer_signals();
    int status = et_convert(dumps[0], call->output, call->options, error);
    end_progress();
    close_dumps(dumps);
    return status;
}
