/* The new files are written to a new, hidden folder inside the user's. Then the old files are renamed out and
 * the new ones in. The user's folder itself never moves, so it may be ".", a link or a mount point. */
#include "io/folder.h"

#include "base/assert.h"
#include "base/output.h"
#include "base/system.h"
#include "base/text.h"
#include "io/atomic.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A line for each file that was written: a hash of its bytes, a space and its name. */
#define MANIFEST ".earlytok-files"
#define NEW_FILES ".earlytok.partial"
#define OLD_FILES NEW_FILES "/.old"

enum { HASH_DIGITS = 16, LARGEST_FILE = 1 << 28 };

/* Files in the order in which they enter the folder. They leave in the opposite order. The manifest is first,
 * so it lists whatever a killed writer leaves behind. */
typedef struct file_set {
    ET_VECTOR(const char *) names;
    int outside; /* the hidden folder that holds them while they are not in place */
} file_set;

typedef struct replacement {
    const char *path;
    int folder;
    file_set old, new;
    char *old_manifest; /* the old names point into it */
    et_error *error;
} replacement;

/* Reports errno for a file of the folder. */
static int fail_on(const replacement *job, const char *name)
{
    et_fail_writing(job->error, job->path);
    et_append(job->error->file, sizeof job->error->file, "/%s", name);
    return -1;
}

/* Like mkdir -p. Returns 1 if the folder itself is new, 0 if it was there, or -1. */
static int make_folders(const char *path)
{
    char *prefix = strdup(path);
    if (!prefix)
        return -1;
    int made = 0;
    for (size_t end = strspn(prefix, "/"); prefix[end] && made >= 0; end += strspn(prefix + end, "/")) {
        end += strcspn(prefix + end, "/");
        prefix[end] = '\0';
        if (mkdir(prefix, 0777) == 0)
            made = 1;
        else
            made = errno == EEXIST ? 0 : -1;
        prefix[end] = path[end];
    }
    free(prefix);
    return made;
}

static int open_inner_folder(int folder, const char *name)
{
    return openat(folder, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

static void remove_inner_folder(int folder, const char *name)
{
    int inner = open_inner_folder(folder, name);
    if (inner < 0)
        return;
    DIR *entries = fdopendir(inner);
    if (!entries) {
        close(inner);
        return;
    }
    for (const struct dirent *entry; (entry = readdir(entries));)
        unlinkat(inner, entry->d_name, 0);
    closedir(entries);
    unlinkat(folder, name, AT_REMOVEDIR);
}

static void remove_hidden_folders(int folder)
{
    /* Were it a link, the path through it would lead to files that are not ours. */
    struct stat found;
    if (fstatat(folder, NEW_FILES, &found, AT_SYMLINK_NOFOLLOW) != 0 || !S_ISDIR(found.st_mode))
        return;
    remove_inner_folder(folder, OLD_FILES);
    remove_inner_folder(folder, NEW_FILES);
}

static int make_hidden_folder(const replacement *job, const char *name, int *fd)
{
    if (mkdirat(job->folder, name, 0777) == 0)
        *fd = open_inner_folder(job->folder, name);
    return *fd < 0 ? et_fail_writing(job->error, job->path) : 0;
}

static int write_new_file(replacement *job, const char *name, const char *bytes, size_t size)
{
    ET_ASSERT(!strpbrk(name, "/\n"));
    if (!et_push(&job->new.names, name))
        return et_fail_memory(job->error);
    int fd = openat(job->new.outside, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (fd < 0)
        return fail_on(job, name);
    struct stat old;
    if (fstatat(job->folder, name, &old, AT_SYMLINK_NOFOLLOW) == 0 && S_ISREG(old.st_mode))
        et_copy_permissions(fd, &old);
    bool is_written = et_write_all(fd, bytes, size) == 0 && et_sync(fd) == 0;
    return close(fd) == 0 && is_written ? 0 : fail_on(job, name);
}

static int write_new_files(replacement *job, const et_folder_file *files, size_t count)
{
    et_output manifest = {0};
    for (size_t i = 0; i < count; i++)
        et_print(&manifest, "%016" PRIx64 " %s\n", et_hash_text(files[i].bytes, files[i].size),
                 files[i].name);
    char *text = et_output_take(&manifest);
    int status = text ? write_new_file(job, MANIFEST, text, strlen(text)) : et_fail_memory(job->error);
    free(text);
    for (size_t i = 0; i < count && status == 0; i++)
        status = write_new_file(job, files[i].name, files[i].bytes, files[i].size);
    return status;
}

/* The text of a regular file, or NULL. */
static char *read_file(int folder, const char *name, size_t *size)
{
    int fd = openat(folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return NULL;
    struct stat file;
    char *text = NULL;
    if (fstat(fd, &file) == 0 && S_ISREG(file.st_mode) && file.st_size <= LARGEST_FILE) {
        *size = (size_t)file.st_size;
        text = calloc(*size + 1, 1);
    }
    if (text && read(fd, text, *size) != (ssize_t)*size) {
        free(text);
        text = NULL;
    }
    close(fd);
    return text;
}

static bool has_hash(int folder, const char *name, uint64_t hash)
{
    size_t size;
    char *text = read_file(folder, name, &size);
    bool has_it = text && et_hash_text(text, size) == hash;
    free(text);
    return has_it;
}

/* The old files are those that the manifest lists and that are still as they were written. */
static int find_old_files(replacement *job)
{
    size_t size;
    job->old_manifest = read_file(job->folder, MANIFEST, &size);
    if (!job->old_manifest)
        return 0;
    if (!et_push(&job->old.names, MANIFEST))
        return et_fail_memory(job->error);
    char *rest;
    for (char *line = strtok_r(job->old_manifest, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
        if (strlen(line) <= HASH_DIGITS || strchr(line, '/'))
            continue;
        const char *name = line + HASH_DIGITS + 1;
        if (has_hash(job->folder, name, strtoull(line, NULL, 16)) && !et_push(&job->old.names, name))
            return et_fail_memory(job->error);
    }
    return 0;
}

static bool is_in(const file_set *set, const char *name)
{
    for (size_t i = 0; i < set->names.count; i++)
        if (strcmp(set->names.at[i], name) == 0)
            return true;
    return false;
}

static int protect_users_files(const replacement *job)
{
    for (size_t i = 0; i < job->new.names.count; i++) {
        const char *name = job->new.names.at[i];
        struct stat found;
        if (is_in(&job->old, name) || fstatat(job->folder, name, &found, AT_SYMLINK_NOFOLLOW) != 0)
            continue;
        et_fail(job->error, "the report would replace this file, which is no part of an earlier report or "
                            "has been edited since");
        et_remedy(job->error, "move it away, or choose another folder");
        return ET_SET_PART(job->error->file, "%s/%s", job->path, name);
    }
    return 0;
}

/* Moves the set's files in, from the one at first. Returns how many are then in place. */
static size_t move_in(int folder, const file_set *set, size_t first)
{
    const char *const *names = set->names.at;
    while (first < set->names.count && renameat(set->outside, names[first], folder, names[first]) == 0)
        first++;
    return first;
}

/* Moves the set's first count files out. Returns how many are still in place. */
static size_t move_out(int folder, const file_set *set, size_t count)
{
    const char *const *names = set->names.at;
    while (count > 0 && renameat(folder, names[count - 1], set->outside, names[count - 1]) == 0)
        count--;
    return count;
}

static int exchange_files(const replacement *job)
{
    size_t old_in_place = move_out(job->folder, &job->old, job->old.names.count);
    if (old_in_place > 0) {
        fail_on(job, job->old.names.at[old_in_place - 1]);
    } else {
        size_t new_in_place = move_in(job->folder, &job->new, 0);
        if (new_in_place == job->new.names.count)
            return 0;
        fail_on(job, job->new.names.at[new_in_place]);
        move_out(job->folder, &job->new, new_in_place);
    }
    move_in(job->folder, &job->old, old_in_place);
    return -1;
}

static int replace_files(replacement *job, const et_folder_file *files, size_t count)
{
    if (make_hidden_folder(job, NEW_FILES, &job->new.outside))
        return -1;
    if (make_hidden_folder(job, OLD_FILES, &job->old.outside))
        return -1;
    if (write_new_files(job, files, count))
        return -1;
    /* The folder is looked at after the slow part, so that a file saved meanwhile is seen. */
    if (find_old_files(job) || protect_users_files(job))
        return -1;

    sigset_t all, previous;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &previous);
    int status = exchange_files(job);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    return status;
}

static void free_set(file_set *set)
{
    if (set->outside >= 0)
        close(set->outside);
    free((void *)set->names.at);
}

int et_write_folder(const char *path, const et_folder_file *files, size_t count, et_error *error)
{
    int is_new = make_folders(path);
    int folder = is_new < 0 ? -1 : open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return et_fail_writing(error, path);
    et_lock(folder);
    remove_hidden_folders(folder); /* A killed writer leaves them. */

    replacement job = {path, folder, .old.outside = -1, .new.outside = -1, .error = error};
    int status = replace_files(&job, files, count);
    free_set(&job.old);
    free_set(&job.new);
    free(job.old_manifest);

    remove_hidden_folders(folder);
    if (status != 0 && is_new)
        rmdir(path);
    close(folder);
    return status;
}
