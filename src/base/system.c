#undef _XOPEN_SOURCE
#if defined(__linux__) && !defined(ET_PORTABLE)
#define USES_LINUX
#define _GNU_SOURCE
#endif
#define _DEFAULT_SOURCE

#include "base/system.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

size_t et_usable_processors(void)
{
#ifdef USES_LINUX
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        return (size_t)CPU_COUNT(&allowed);
#endif
    long online = sysconf(_SC_NPROCESSORS_ONLN);
    return online > 0 ? (size_t)online : 1;
}

const char *et_find_last(const char *text, size_t size, char byte)
{
#ifdef USES_LINUX
    return memrchr(text, byte, size);
#else
    while (size--)
        if (text[size] == byte)
            return text + size;
    return NULL;
#endif
}

const char *et_find_bytes(const char *text, size_t size, const char *wanted, size_t wanted_size)
{
#ifdef USES_LINUX
    return memmem(text, size, wanted, wanted_size);
#else
    for (size_t at = 0; at + wanted_size <= size; at++)
        if (memcmp(text + at, wanted, wanted_size) == 0)
            return text + at;
    return NULL;
#endif
}

/* Returns 0 or the number of the error. */
static int allocate(int fd, off_t from, off_t size)
{
#ifdef __APPLE__
    (void)from; /* macOS counts from the end of the room that the file already has. */
    fstore_t wanted = {.fst_flags = F_ALLOCATEALL, .fst_posmode = F_PEOFPOSMODE, .fst_length = size};
    return fcntl(fd, F_PREALLOCATE, &wanted) < 0 ? errno : 0;
#else
    return posix_fallocate(fd, from, size);
#endif
}

int et_reserve_room(int fd, uint64_t from, uint64_t size)
{
    do
        errno = allocate(fd, (off_t)from, (off_t)size);
    while (errno == EINTR);
    bool is_unsupported = errno == ENOTSUP || errno == EINVAL;
    return errno && !is_unsupported ? -1 : 0;
}

void et_start_sync(int fd)
{
#ifdef USES_LINUX
    (void)sync_file_range(fd, 0, 0, SYNC_FILE_RANGE_WRITE);
#else
    (void)fd;
#endif
}

/* flock comes from BSD, and every Unix has it. POSIX's own locks cannot hold a folder, and miss HDF5's. */
void et_lock(int fd)
{
    while (flock(fd, LOCK_EX) != 0 && errno == EINTR)
        continue;
}

bool et_is_locked(int fd)
{
    if (flock(fd, LOCK_SH | LOCK_NB) != 0)
        return errno == EWOULDBLOCK;
    flock(fd, LOCK_UN);
    return false;
}
