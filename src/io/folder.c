/* The new files are written to a hidden stage inside the folder. Then all the old ones move out and all the
 * new ones in, so that the two never mix, behind a stand-in that is whole throughout. */
#include "io/folder.h"

#include "base/text.h"
#include "io/atomic.h"
#include "io/stand_in.h"
#include "render/output.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

/* A line for each file that was written: a hash of its text, a space and its name. */
#define MANIFEST ".earlytok-files"
#define STAGE ".earlytok.partial"
#define ATTIC STAGE "/.old"

enum { HASH_DIGITS = 16, LARGEST_FILE = 1 << 28 };

typedef struct replacement {
    int folder, stage, attic;
    et_names incoming, outgoing;
    char *old_manifest;  /* outgoing points into it */
    const char *culprit; /* the file that a failure is about */
} replacement;

/* Like mkdir -p. Returns 1 if the folder itself is new. */
static int make_folders(const char *path)
{
    char *prefix = strdup(path);
    if (!prefix)
        return -1;
    int made = 0;
    for (size_t end = strspn(prefix, "/"); prefix[end] && made >= 0; end += strspn(prefix + end, "/")) {
        end += strcspn(prefix + end, "/");
        prefix[end] = '\0';
        made = mkdir(prefix, 0777) == 0 ? 1 : errno == EEXIST ? 0 : -1;
        prefix[end] = path[end];
    }
    free(prefix);
    return made;
}

/* Waits for any other writer, whose stand-in may be what was opened. Where there are no locks it goes on. */
static int open_locked(const char *path)
{
    for (;;) {
        int folder = et_open_folder(AT_FDCWD, path, 0);
        if (folder < 0 || flock(folder, LOCK_EX) != 0 || et_is_at(folder, path))
            return folder;
        close(folder);
    }
}

static int remove_file(int folder, const char *name, void *unused)
{
    (void)unused;
    unlinkat(folder, name, 0);
    return 0;
}

static void remove_stage(int folder)
{
    int stage = et_open_folder(folder, STAGE, O_NOFOLLOW);
    if (stage < 0)
        return;
    int attic = et_open_folder(folder, ATTIC, O_NOFOLLOW);
    if (attic >= 0) {
        et_each_entry(attic, remove_file, NULL);
        close(attic);
    }
    et_each_entry(stage, remove_file, NULL);
    close(stage);
    unlinkat(folder, ATTIC, AT_REMOVEDIR);
    unlinkat(folder, STAGE, AT_REMOVEDIR);
}

static int open_stage(replacement *job)
{
    job->culprit = NULL;
    remove_stage(job->folder); /* of a writer that was killed */
    if (mkdirat(job->folder, STAGE, 0777) != 0 || mkdirat(job->folder, ATTIC, 0777) != 0)
        return -1;
    job->stage = et_open_folder(job->folder, STAGE, O_NOFOLLOW);
    job->attic = et_open_folder(job->folder, ATTIC, O_NOFOLLOW);
    return job->stage < 0 || job->attic < 0 ? -1 : 0;
}

static int stage_file(replacement *job, const char *name, const char *text)
{
    job->culprit = name;
    struct stat old;
    bool replaces = fstatat(job->folder, name, &old, AT_SYMLINK_NOFOLLOW) == 0;
    if (replaces && S_ISDIR(old.st_mode)) {
        errno = EEXIST;
        return -1;
    }
    if (!et_push(&job->incoming, name) || (replaces && !et_push(&job->outgoing, name)))
        return -1;
    int fd = openat(job->stage, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (fd < 0)
        return -1;
    if (replaces && S_ISREG(old.st_mode))
        et_copy_permissions(fd, &old);
    bool written = et_write_all(fd, text, strlen(text)) == 0 && et_sync(fd) == 0;
    return close(fd) == 0 && written ? 0 : -1;
}

static bool exists(const replacement *job, const char *name)
{
    struct stat found;
    return fstatat(job->folder, name, &found, AT_SYMLINK_NOFOLLOW) == 0;
}

static bool is_in_manifest(const char *manifest, const char *name)
{
    for (const char *found = manifest; (found = strstr(found, name)); found++)
        if (found > manifest && found[-1] == ' ' && found[strlen(name)] == '\n')
            return true;
    return false;
}

/* Refuses to replace a file that is the user's. A copy of an earlier set may have lost its manifest. */
static int check_names(replacement *job, const et_folder_file *files, size_t count)
{
    bool is_copy = !job->old_manifest;
    for (size_t i = 0; i < count; i++)
        is_copy &= !files[i].is_main || exists(job, files[i].name);
    for (size_t i = 0; i < count && !is_copy; i++) {
        job->culprit = files[i].name;
        if (!files[i].is_main && exists(job, files[i].name) &&
            !is_in_manifest(job->old_manifest ? job->old_manifest : "", files[i].name)) {
            errno = EEXIST;
            return -1;
        }
    }
    return 0;
}

static int stage_files(replacement *job, const et_folder_file *files, size_t count)
{
    et_output manifest = {0};
    for (size_t i = 0; i < count; i++)
        et_print(&manifest, "%016" PRIx64 " %s\n", et_hash_text(files[i].text, strlen(files[i].text)),
                 files[i].name);
    int status = manifest.failed ? -1 : stage_file(job, MANIFEST, et_output_text(&manifest));
    free(manifest.bytes.at);
    for (size_t i = 0; i < count && status == 0; i++)
        status = stage_file(job, files[i].name, files[i].text);
    return status;
}

/* The text of a regular file, or NULL. */
static char *read_file(int folder, const char *name, size_t *size)
{
    int fd = openat(folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return NULL;
    struct stat file;
    bool fits = fstat(fd, &file) == 0 && S_ISREG(file.st_mode) && file.st_size <= LARGEST_FILE;
    *size = fits ? (size_t)file.st_size : 0;
    char *text = fits ? calloc(*size + 1, 1) : NULL;
    if (text && read(fd, text, *size) != (ssize_t)*size) {
        free(text);
        text = NULL;
    }
    close(fd);
    return text;
}

static bool is_stale(const replacement *job, const char *name, uint64_t hash)
{
    for (size_t i = 0; i < job->outgoing.count; i++)
        if (strcmp(job->outgoing.at[i], name) == 0)
            return false;
    size_t size;
    char *text = strchr(name, '/') ? NULL : read_file(job->folder, name, &size);
    bool is_unchanged = text && et_hash_text(text, size) == hash;
    free(text);
    return is_unchanged;
}

static int list_stale_files(replacement *job)
{
    char *rest = job->old_manifest;
    for (char *line; (line = strsep(&rest, "\n"));) {
        if (strlen(line) <= HASH_DIGITS)
            continue;
        const char *name = line + HASH_DIGITS + 1;
        if (is_stale(job, name, strtoull(line, NULL, 16)) && !et_push(&job->outgoing, name))
            return -1;
    }
    return 0;
}

static int prepare(replacement *job, const et_folder_file *files, size_t count)
{
    size_t size;
    job->old_manifest = read_file(job->folder, MANIFEST, &size);
    if (check_names(job, files, count) != 0 || open_stage(job) != 0 || stage_files(job, files, count) != 0 ||
        list_stale_files(job) != 0)
        return -1;
    /* The manifest comes first and leaves last, so it always lists what a killed writer left. */
    if (job->old_manifest && job->outgoing.count > 0) {
        job->outgoing.at[0] = job->outgoing.at[job->outgoing.count - 1];
        job->outgoing.at[job->outgoing.count - 1] = MANIFEST;
    }
    return 0;
}

static void move_back(const et_names *names, size_t count, int from, int to)
{
    int cause = errno;
    while (count-- > 0)
        (void)renameat(to, names->at[count], from, names->at[count]);
    errno = cause;
}

/* Moves all the files or none. */
static int move(replacement *job, const et_names *names, int from, int to)
{
    for (size_t i = 0; i < names->count; i++) {
        job->culprit = names->at[i];
        if (renameat(from, names->at[i], to, names->at[i]) != 0) {
            move_back(names, i, from, to);
            return -1;
        }
    }
    return 0;
}

static int exchange_files(replacement *job)
{
    if (move(job, &job->outgoing, job->folder, job->attic) != 0)
        return -1;
    if (move(job, &job->incoming, job->stage, job->folder) == 0)
        return 0;
    move_back(&job->outgoing, job->outgoing.count, job->folder, job->attic);
    return -1;
}

static int fail_in(const replacement *job, const char *path, et_error *error)
{
    if (errno == EEXIST) {
        et_fail(error, "this is no part of an earlier report, and the new one would replace it");
        et_remedy(error, "move it away, or choose another folder");
        et_in_file(error, path);
    } else {
        et_fail_writing(error, path);
    }
    if (job->culprit)
        et_append(error->file, sizeof error->file, "/%s", job->culprit);
    return -1;
}

static int commit(replacement *job, const char *path, et_error *error)
{
    sigset_t all, previous;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &previous);
    et_stand_in stand_in;
    et_stand_in_raise(&stand_in, path,
                      &(et_folder_change){job->folder, job->stage, STAGE, &job->outgoing, &job->incoming});
    int status = exchange_files(job) == 0 ? 0 : fail_in(job, path, error);
    et_stand_in_lower(&stand_in);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    return status;
}

int et_write_folder(const char *path, const et_folder_file *files, size_t count, et_error *error)
{
    int is_new = make_folders(path);
    replacement job = {.folder = is_new < 0 ? -1 : open_locked(path), .stage = -1, .attic = -1};
    if (job.folder < 0)
        return et_fail_writing(error, path);
    int status = prepare(&job, files, count) == 0 ? commit(&job, path, error) : fail_in(&job, path, error);
    if (job.stage >= 0)
        close(job.stage);
    if (job.attic >= 0)
        close(job.attic);
    remove_stage(job.folder);
    close(job.folder);
    if (status != 0 && is_new)
        rmdir(path);
    free((void *)job.incoming.at);
    free((void *)job.outgoing.at);
    free(job.old_manifest);
    return status;
}
