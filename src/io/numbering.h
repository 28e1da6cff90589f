/* Finding a lost shard by the numbers in the others' names. */
#ifndef ET_IO_NUMBERING_H
#define ET_IO_NUMBERING_H

#include "base/error.h"

/* Refuses file names, in natural order, that are a numbered set with one missing. */
int et_check_numbering(const char *const *names, size_t count, et_error *error);

#endif
