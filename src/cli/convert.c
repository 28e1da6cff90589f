#include "dumps.h"
#include "message.h"
#include "progress.h"

int run_convert(invocation *call, et_error *error)
{
    if (!call->output) {
        refuse(error, "convert needs a file to write");
        return advise(error, "give -o OUT.h5 or -o OUT.csv");
    }
    et_dump **dumps = open_dumps(call, error);
    if (!dumps)
        return -1;
    defer_signals();
    start_progress(call->options);
    int status = et_convert(dumps[0], call->output, call->options, error);
    end_progress();
    close_dumps(dumps);
    return status;
}
