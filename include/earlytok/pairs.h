/* The table of paired tokens, as the command pairs exports it. */
#ifndef EARLYTOK_PAIRS_H
#define EARLYTOK_PAIRS_H

#include "analysis.h"

/* Both take the dumps as et_compare does, and the option "horizon". Their memory does not grow with the
 * table. The result only describes it, and has any findings. */

/* Writes it atomically: as CSV if path ends in .csv, else as HDF5. With no path, CSV goes to descriptor 1. */
ET_API et_result *et_write_pairs(et_dump *const *dumps, size_t count, const char *path,
                                 const et_options *options, et_error *error);

/* Is given the next items of one of the datasets that the HDF5 file would have, which last until it returns.
 * NULL means that the table starts, or starts again with wider types. Calls come one at a time, on any
 * thread. A result other than 0 cancels. */
typedef int (*et_receiver)(void *user, const et_array *items);

ET_API et_result *et_receive_pairs(et_dump *const *dumps, size_t count, et_receiver receiver, void *user,
                                   const et_options *options, et_error *error);

#endif
