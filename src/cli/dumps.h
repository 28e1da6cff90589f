/* The dumps that a command line names. */
#ifndef ET_CLI_DUMPS_H
#define ET_CLI_DUMPS_H

#include "invocation.h"

/* Opens every operand and applies the keys that were given as options. The list ends in NULL. Progress is
 * shown until they are closed. */
et_dump **open_dumps(const invocation *call, et_error *error);

/* Accepts NULL. */
void close_dumps(et_dump **dumps);

#endif
