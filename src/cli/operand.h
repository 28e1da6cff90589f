/* The file behind an operand of the form "PATH[,key=value]...". */
#ifndef ET_CLI_OPERAND_H
#define ET_CLI_OPERAND_H

#include <stdbool.h>

/* Whether it exists or is standard input. */
bool names_a_dump(const char *spec);

/* What follows the path, from its comma on. */
const char *keys_of(const char *spec);

/* Whether writing to path would replace it. A terminal or a pipe can be both read and written. */
bool would_overwrite(const char *path, const char *spec);

#endif
