#include "io/atomic.h"

#include "base/assert.h"
#include "base/system.h"
#include "base/text.h"
#include "base/vector.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_LINKS = 40, MOST_ATTEMPTS = 10000, LONGEST_STEM = 100 };

/* The length of path up to and including its last slash. */
static int folder_length(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? (int)(slash - path) + 1 : 0;
}

/* The open descriptor that a path such as /dev/fd/1 names, or -1. */
static int named_descriptor(const char *path)
{
    static const char *const folders[] = {"/dev/fd/", "/proc/self/fd/"};
    for (size_t i = 0; i < ET_LENGTH(folders); i++) {
        size_t length = strlen(folders[i]);
        if (strncmp(path, folders[i], length) != 0)
            continue;
        int64_t number;
        bool is_number = et_parse_integer(path + length, strlen(path + length), &number);
        return is_number && number >= 0 && number <= INT_MAX ? (int)number : -1;
    }
    return -1;
}

/* Where path's links lead, even if nothing is there yet. NULL with errno set on failure. */
static char *follow_links(const char *path)
{
    char *current = strdup(path);
    for (int hops = 0; current && hops < MOST_LINKS; hops++) {
        char target[PATH_MAX];
        ssize_t length = named_descriptor(current) < 0 ? readlink(current, target, sizeof target) : -1;
        if (length <= 0)
            return current;
        int kept = target[0] == '/' ? 0 : folder_length(current);
        char *next = et_new_text("%.*s%.*s", kept, current, (int)length, target);
        free(current);
        current = next;
    }
    int cause = current ? ELOOP : ENOMEM;
    free(current);
    errno = cause;
    return NULL;
}

/* Not mkstemp, whose mode of 0600 could be widened only by changing the umask under other threads. */
static int create_temporary(et_atomic_file *file, mode_t mode)
{
    int folder = folder_length(file->path);
    int stem = (int)strnlen(file->path + folder, LONGEST_STEM);
    /* A long name is cut between UTF-8 characters, since some file systems take no other. */
    while (stem > 0 && (file->path[folder + stem] & 0xc0) == 0x80)
        stem--;
    for (int attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
        char *name = et_new_text("%.*s.%.*s.%ld-%d.partial", folder, file->path, stem, file->path + folder,
                                 (long)getpid(), attempt);
        if (!name)
            return -1;
        int fd = open(name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode);
        if (fd >= 0) {
            file->temporary = name;
            return fd;
        }
        free(name);
        if (errno != EEXIST)
            break;
    }
    return -1;
}

void et_copy_permissions(int fd, const struct stat *old)
{
    mode_t mode = old->st_mode & 07777;
    /* If the old group cannot be kept, the new one gets no right that everyone else lacks. */
    if (fchown(fd, old->st_uid, old->st_gid) != 0 && fchown(fd, (uid_t)-1, old->st_gid) != 0)
        mode &= ~(mode_t)S_IRWXG | (mode_t)(mode << 3);
    (void)fchmod(fd, mode); /* some file systems have no modes */
}

static int open_target(et_atomic_file *file)
{
    int descriptor = named_descriptor(file->path);
    if (descriptor >= 0) /* a copy keeps the shell's offset, so >> still appends */
        return fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
    struct stat old;
    if (stat(file->path, &old) != 0)
        return errno == ENOENT && *file->path ? create_temporary(file, 0666) : -1;
    if (!S_ISREG(old.st_mode))
        return open(file->path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
    if (faccessat(AT_FDCWD, file->path, W_OK, AT_EACCESS) != 0)
        return -1;
    int fd = create_temporary(file, 0600);
    if (fd >= 0)
        et_copy_permissions(fd, &old);
    return fd;
}

int et_fail_writing(et_error *error, const char *path)
{
    int cause = errno;
    et_error_set_errno(error, "write", path);
    if (cause == ENOENT)
        return et_remedy(error, "create its folder first");
    if (cause == ENOSPC || cause == EDQUOT || cause == EFBIG)
        return et_remedy(error, "make room, or write to another disk");
    if (cause == EISDIR)
        return et_remedy(error, "name a file inside it");
    return cause == EPIPE ? -1 : et_remedy(error, "choose another place for the output");
}

int et_atomic_open(et_atomic_file *file, const char *path, et_error *error)
{
    *file = (et_atomic_file){.path = follow_links(path), .fd = -1};
    if (file->path)
        file->fd = open_target(file);
    if (file->fd >= 0)
        return 0;
    et_fail_writing(error, path);
    et_atomic_abandon(file);
    return -1;
}

int et_write_all(int fd, const void *bytes, size_t size)
{
    for (const char *next = bytes; size > 0;) {
        ssize_t written = write(fd, next, size);
        if (written < 0 && errno == EINTR)
            continue;
        if (written < 0)
            return -1;
        next += written;
        size -= (size_t)written;
    }
    return 0;
}

int et_atomic_write(et_atomic_file *file, const void *bytes, size_t size, et_error *error)
{
    ET_ASSERT(file->path && file->fd >= 0);
    if (et_write_all(file->fd, bytes, size) != 0)
        return et_fail_writing(error, file->path);
    et_start_sync(file->fd);
    return 0;
}

int et_sync(int fd)
{
    return fsync(fd) == 0 || errno == EINVAL || errno == ENOTSUP ? 0 : -1;
}

static int close_and_rename(et_atomic_file *file)
{
    if (file->temporary && et_sync(file->fd) != 0)
        return -1;
    int fd = file->fd;
    file->fd = -1;
    if (close(fd) != 0)
        return -1;
    if (file->temporary && rename(file->temporary, file->path) != 0)
        return -1;
    free(file->temporary);
    file->temporary = NULL;
    return 0;
}

int et_atomic_commit(et_atomic_file *file, et_error *error)
{
    int status = close_and_rename(file) == 0 ? 0 : et_fail_writing(error, file->path);
    et_atomic_abandon(file);
    return status;
}

void et_atomic_abandon(et_atomic_file *file)
{
    if (file->path && file->fd >= 0)
        close(file->fd);
    if (file->temporary)
        unlink(file->temporary);
    free(file->temporary);
    free(file->path);
    *file = (et_atomic_file){.fd = -1};
}

int et_write_file(const char *path, const void *bytes, size_t size, et_error *error)
{
    et_atomic_file file;
    if (et_atomic_open(&file, path, error))
        return -1;
    if (et_atomic_write(&file, bytes, size, error) == 0)
        return et_atomic_commit(&file, error);
    et_atomic_abandon(&file);
    return -1;
}
