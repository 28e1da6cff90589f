/* Every call that POSIX or macOS lacks. All other C files are compiled with POSIX's declarations only.
 *
 * Where Linux offers something better it is used, unless ET_PORTABLE is defined. */
#ifndef ET_BASE_SYSTEM_H
#define ET_BASE_SYSTEM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h> /* This defines __GLIBC__, if that is the C library. */

/* Compiles a function once for each instruction set, to be chosen when the program starts. The sanitisers'
 * run-time support is not ready that early. */
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__) &&     \
    !defined(ET_PORTABLE)
#define ET_VECTORISED __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#else
#define ET_VECTORISED
#endif

/* How many processors this process may run on, which under a job scheduler is fewer than the machine has. */
size_t et_usable_processors(void);

/* The last place of byte in text, or NULL. */
const char *et_find_last(const char *text, size_t size, char byte);

/* The first place of wanted in text, or NULL. */
const char *et_find_bytes(const char *text, size_t size, const char *wanted, size_t wanted_size);

/* Sets aside room on the disk for size more bytes after the first from, where the file system can. The file
 * may grow to match. Returns -1 with errno set when there is no room. */
int et_reserve_room(int fd, uint64_t from, uint64_t size);

/* Asks the disk to start on what has been written, which leaves less for fsync to wait for. */
void et_start_sync(int fd);

/* Waits for sole use of a file or folder, which lasts until fd is closed. Where the file system has no locks
 * it returns at once. */
void et_lock(int fd);

/* Whether another descriptor has such a lock on the file. HDF5 takes one while it writes. */
bool et_is_locked(int fd);

#endif
