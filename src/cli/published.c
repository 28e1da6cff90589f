#include "invocation.h"

int run_published(invocation *call, et_error *error)
{
    return et_options_set(call->options, "file", call->operands[0], error) ? -1 : run_analysis(call, error);
}
