#include "api/unit.h"

#include "analysis/common/tokenizers.h"

#include <strings.h>

int et_option_unit(const et_options *options, et_loss_unit *unit, et_error *error)
{
    const char *text = et_option_text(options, "per");
    bool is_per_byte = text && strcasecmp(text, "byte") == 0;
    *unit = is_per_byte ? ET_BITS_PER_BYTE : ET_NATS_A_TOKEN;
    if (!text || is_per_byte || strcasecmp(text, "token") == 0)
        return 0;
    et_fail(error, "--per cannot be '%s'", text);
    return et_remedy(error, "give token for nats a token, or byte for bits per byte");
}

int et_call_unit(const et_call *call, et_loss_unit *unit, et_error *error)
{
    if (et_option_unit(call->options, unit, error))
        return -1;
    return et_settle_unit(call->scan, et_every_dump(call->scan), unit, error);
}
