/* Replacing a report's files in a folder that may also hold the user's. */
#ifndef ET_IO_FOLDER_H
#define ET_IO_FOLDER_H

#include "base/error.h"

typedef struct et_folder_file {
    char *name, *bytes;
    size_t size;
} et_folder_file;

/* Creates the folder if need be, and puts the files in place of those that the last call wrote there.
 *
 * Any other file is the user's, and so is one that was edited since. It is never touched, and if it has a new
 * file's name the call fails. After a failure the folder is as it was. A kill can leave part of the old set
 * or part of the new, but never both, and a set's last file is there only when the set is whole. */
int et_write_folder(const char *path, const et_folder_file *files, size_t count, et_error *error);

#endif
