#include "io/stand_in.h"

#include "io/atomic.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

enum { MOST_ENTRIES = 1000 };

/* A folder in the stand-in and its twin in the real one: one is being visited, and this is the other. */
typedef struct twin {
    et_stand_in *stand_in;
    int fd;
    const char *skipped;
} twin;

int et_open_folder(int parent, const char *name, int flags)
{
    return openat(parent, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC | flags);
}

bool et_is_at(int fd, const char *path)
{
    struct stat opened, named;
    return fstat(fd, &opened) == 0 && stat(path, &named) == 0 && opened.st_dev == named.st_dev &&
           opened.st_ino == named.st_ino;
}

int et_each_entry(int folder, int (*visit)(int folder, const char *name, void *user), void *user)
{
    int own = et_open_folder(folder, ".", 0);
    DIR *entries = own < 0 ? NULL : fdopendir(own);
    if (!entries) {
        if (own >= 0)
            close(own);
        return -1;
    }
    int status = 0;
    for (const struct dirent *entry; status == 0 && (entry = readdir(entries));)
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            status = visit(folder, entry->d_name, user);
    closedir(entries);
    return status;
}

/* Visits the entries of the folder name, with the twin's folder of that name as their twin. */
static int descend(int folder, const char *name, const twin *outer, int (*visit)(int, const char *, void *),
                   const struct stat *twin_permissions)
{
    int inner = et_open_folder(folder, name, O_NOFOLLOW);
    twin other = {outer->stand_in, et_open_folder(outer->fd, name, O_NOFOLLOW), ""};
    int status = inner < 0 || other.fd < 0 ? -1 : et_each_entry(inner, visit, &other);
    if (status == 0 && twin_permissions)
        et_copy_permissions(other.fd, twin_permissions);
    if (inner >= 0)
        close(inner);
    if (other.fd >= 0)
        close(other.fd);
    return status;
}

static int copy_entry(int folder, const char *name, void *user)
{
    const twin *copy = user;
    et_stand_in *stand_in = copy->stand_in;
    struct stat entry, made;
    if (strcmp(name, copy->skipped) == 0)
        return 0;
    if (stand_in->made.count == MOST_ENTRIES || fstatat(folder, name, &entry, AT_SYMLINK_NOFOLLOW) != 0)
        return -1;
    if (!S_ISDIR(entry.st_mode))
        return et_push(&stand_in->made, entry.st_ino) ? linkat(folder, name, copy->fd, name, 0) : -1;
    /* The copy of a read-only folder could not be emptied again. */
    if (!(entry.st_mode & S_IWUSR) || mkdirat(copy->fd, name, 0700) != 0 ||
        fstatat(copy->fd, name, &made, 0) != 0 || !et_push(&stand_in->made, made.st_ino))
        return -1;
    return descend(folder, name, copy, copy_entry, &entry);
}

static int dismantle_entry(int folder, const char *name, void *user)
{
    const twin *real = user;
    struct stat entry;
    if (fstatat(folder, name, &entry, AT_SYMLINK_NOFOLLOW) != 0)
        return 0;
    bool is_ours = false;
    for (size_t i = 0; i < real->stand_in->made.count; i++)
        is_ours |= real->stand_in->made.at[i] == entry.st_ino;
    if (is_ours && S_ISDIR(entry.st_mode))
        descend(folder, name, real, dismantle_entry, NULL);
    if (is_ours)
        unlinkat(folder, name, S_ISDIR(entry.st_mode) ? AT_REMOVEDIR : 0);
    else
        (void)renameat(folder, name, real->fd, name);
    return 0;
}

static bool exchange(const et_stand_in *stand_in)
{
#ifdef RENAME_EXCHANGE
    return renameat2(AT_FDCWD, stand_in->path, AT_FDCWD, stand_in->hidden_path, RENAME_EXCHANGE) == 0;
#else
    (void)stand_in;
    return false;
#endif
}

static bool create_beside(et_stand_in *stand_in, const char *path)
{
    stand_in->path = realpath(path, NULL);
    const char *slash = stand_in->path ? strrchr(stand_in->path, '/') : NULL;
    char *hidden;
    if (!slash ||
        asprintf(&hidden, "%.*s/.%s.XXXXXX", (int)(slash - stand_in->path), stand_in->path, slash + 1) < 0)
        return false;
    if (!mkdtemp(hidden)) {
        free(hidden);
        return false;
    }
    stand_in->hidden_path = hidden;
    stand_in->fd = et_open_folder(AT_FDCWD, hidden, O_NOFOLLOW);
    return stand_in->fd >= 0;
}

static bool fill(et_stand_in *stand_in, const et_folder_change *change)
{
    twin copy = {stand_in, stand_in->fd, change->stage_name};
    if (et_each_entry(change->folder, copy_entry, &copy) != 0)
        return false;
    for (size_t i = 0; i < change->outgoing->count; i++)
        if (unlinkat(stand_in->fd, change->outgoing->at[i], 0) != 0)
            return false;
    for (size_t i = 0; i < change->incoming->count; i++)
        if (copy_entry(change->stage, change->incoming->at[i], &copy) != 0)
            return false;
    return true;
}

void et_stand_in_raise(et_stand_in *stand_in, const char *path, const et_folder_change *change)
{
    *stand_in = (et_stand_in){.fd = -1, .folder = change->folder};
    /* A kill would strand the user's shell in the hidden folder, or other users if it is one like /tmp. */
    struct stat real;
    if (et_is_at(change->folder, ".") || fstat(change->folder, &real) != 0 || (real.st_mode & S_ISVTX))
        return;
    if (!create_beside(stand_in, path) || !fill(stand_in, change))
        return;
    et_copy_permissions(stand_in->fd, &real);
    flock(stand_in->fd, LOCK_EX);
    stand_in->is_raised = exchange(stand_in);
}

void et_stand_in_lower(et_stand_in *stand_in)
{
    if (stand_in->hidden_path && (!stand_in->is_raised || exchange(stand_in))) {
        et_each_entry(stand_in->fd, dismantle_entry, &(twin){stand_in, stand_in->folder, ""});
        rmdir(stand_in->hidden_path);
    }
    if (stand_in->fd >= 0)
        close(stand_in->fd);
    free(stand_in->made.at);
    free(stand_in->hidden_path);
    free(stand_in->path);
}
