/* Handing the work over to a program of the Python package, which scores models and reads Parquet and Arrow.
 */
#ifndef ET_CLI_HAND_OVER_H
#define ET_CLI_HAND_OVER_H

#include "invocation.h"

/* Keeps main's argv[0], to look for those programs beside it. */
void note_own_name(const char *name);

/* Becomes the command's program. words starts at the command's name. Returns only if that fails,
 * with -1 and error set. */
int hand_over(const command *chosen, char **words, et_error *error);

/* If a dump is Parquet or Arrow, starts the command again as earlytok-arrow, which is this same code inside a
 * Python that lends it pyarrow. Returns if none is, or if there is no such program, and the library then
 * refuses the dump. There is one for each operand, and nothing may have been printed or written yet. */
void hand_over_for_arrow(const invocation *call, et_dump *const *dumps);

#endif
