/* Files that take their name only when they are whole. */
#ifndef ET_IO_ATOMIC_H
#define ET_IO_ATOMIC_H

#include "base/error.h"

#include <sys/stat.h>

typedef struct et_atomic_file {
    char *path;      /* the final name */
    char *temporary; /* a hidden name in the same folder, ending in ".partial"; NULL for a device or pipe */
    int fd;
} et_atomic_file;

/* Follows links, and keeps the permissions of a file that is there already. */
int et_atomic_open(et_atomic_file *file, const char *path, et_error *error);
int et_atomic_write(et_atomic_file *file, const void *bytes, size_t size, et_error *error);
/* Syncs, renames and releases the file. On failure it is abandoned. */
int et_atomic_commit(et_atomic_file *file, et_error *error);
/* Removes and releases the file. Does nothing to one that is zeroed, committed or failed to open. */
void et_atomic_abandon(et_atomic_file *file);

/* All of the above, for bytes that are in memory. */
int et_write_file(const char *path, const void *bytes, size_t size, et_error *error);

/* These two return -1 with errno set. A file system that cannot sync is no failure. */
int et_write_all(int fd, const void *bytes, size_t size);
int et_sync(int fd);

/* Gives fd the owner, group and mode of the file that it will replace, as far as is allowed. */
void et_copy_permissions(int fd, const struct stat *old);

/* Fills error from errno, with a remedy, and returns -1. */
int et_fail_writing(et_error *error, const char *path);

#endif
