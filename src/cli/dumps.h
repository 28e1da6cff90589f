/* The dumps that a command line names. */
#ifndef ET_CLI_DUMPS_H
#define ET_CLI_DUMPS_H

#include "invocation.h"

/* Whether the PATH of "PATH[,key=value]..." exists or is standard input. */
bool names_a_dump(const char *spec);

/* Refuses to write the output over one of the operands. */
int protect_inputs(const invocation *call, et_error *error);

/* Opens every operand and applies the keys that were given as options. The list ends in NULL. */
et_dump **open_dumps(const invocation *call, et_error *error);

/* Accepts NULL. */
void close_dumps(et_dump **dumps);

#endif
