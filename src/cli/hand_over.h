/* The commands that score models are programs of the Python package. */
#ifndef ET_CLI_HAND_OVER_H
#define ET_CLI_HAND_OVER_H

#include "commands.h"

/* Becomes the command's program. argv is main's, with the command's name second. Returns only if that fails,
 * with -1 and error set. */
int hand_over(const command *chosen, char **argv, et_error *error);

#endif
