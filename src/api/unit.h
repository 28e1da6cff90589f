/* The unit that a call's result is in. */
#ifndef ET_API_UNIT_H
#define ET_API_UNIT_H

#include "analysis/common/loss_unit.h"
#include "api/call.h"

/* From the option "per", which is "token" or "byte". It is nats a token if that is not set. */
int et_option_unit(const et_options *options, et_loss_unit *unit, et_error *error);

/* The one unit for all of a call's dumps: bits per byte if the option asks for it or their tokenizers differ.
 * Call it before adding any accumulator. */
int et_call_unit(const et_call *call, et_loss_unit *unit, et_error *error);

#endif
