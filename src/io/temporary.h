/* Scratch files. */
#ifndef ET_IO_TEMPORARY_H
#define ET_IO_TEMPORARY_H

#include "base/error.h"

/* TMPDIR, or /tmp. */
const char *et_temporary_folder(void);

/* Opens an empty file in TMPDIR that has no name, so it goes when it is closed. path is the input that it is
 * for, to be named in an error. Returns the descriptor, or -1. */
int et_temporary_file(const char *path, et_error *error);

#endif
