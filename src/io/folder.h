/* Replacing a set of files in a folder as one step. */
#ifndef ET_IO_FOLDER_H
#define ET_IO_FOLDER_H

#include "base/error.h"

#include <stdbool.h>

typedef struct et_folder_file {
    char *name, *text;
    bool is_main; /* users know to expect it, so it replaces any file of its name */
} et_folder_file;

/* Creates the folder if need be. Files that the last call wrote there and this one lacks are removed, unless
 * they were edited; all others are kept, and one that is in the way is an error. After a failure the folder
 * is as it was. */
int et_write_folder(const char *path, const et_folder_file *files, size_t count, et_error *error);

#endif
