#include "io/shards.h"

#include "base/text.h"
#include "io/atomic.h"
#include "io/numbering.h"
#include "io/temporary.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define DIGITS "0123456789"

int et_add_shard(et_shards *shards, const char *path, uint64_t size, et_error *error)
{
    et_shard file = {strdup(path), size};
    shards->size += size;
    if (file.path && et_push(shards, file))
        return 0;
    free(file.path);
    return et_fail_memory(error);
}

static int spool(et_shards *shards, int from, const char *name, et_error *error)
{
    shards->spool = et_temporary_file(name, error);
    if (shards->spool < 0)
        return -1;
    char buffer[1 << 16];
    uint64_t size = 0;
    for (ssize_t got; (got = read(from, buffer, sizeof buffer)) != 0;) {
        if (got < 0 && errno == EINTR)
            continue;
        if (got < 0)
            return et_fail_system(error, "read it", name);
        if (et_write_all(shards->spool, buffer, (size_t)got))
            return et_fail_system(error, "copy it to a temporary file in TMPDIR", name);
        size += (uint64_t)got;
    }
    return et_add_shard(shards, name, size, error);
}

static int spool_pipe(et_shards *shards, const char *path, et_error *error)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return et_fail_system(error, "open it", path);
    int status = spool(shards, fd, path, error);
    close(fd);
    return status;
}

/* Digits compare as whole numbers, so rank2 comes before rank10, and before rank03 too. */
static int natural_order(const void *first, const void *second)
{
    const char *a = ((const et_shard *)first)->path, *b = ((const et_shard *)second)->path;
    while (*a && *b) {
        if (strspn(a, DIGITS) && strspn(b, DIGITS)) {
            a += strspn(a, "0");
            b += strspn(b, "0");
            size_t a_digits = strspn(a, DIGITS), b_digits = strspn(b, DIGITS);
            if (a_digits != b_digits)
                return a_digits < b_digits ? -1 : 1;
            int order = strncmp(a, b, a_digits);
            if (order)
                return order;
            a += a_digits;
            b += b_digits;
        } else if (*a == *b) {
            a++;
            b++;
        } else {
            break;
        }
    }
    int order = (unsigned char)*a - (unsigned char)*b;
    return order ? order : strcmp(((const et_shard *)first)->path, ((const et_shard *)second)->path);
}

/* Whether name, in any letter case, matches one of the patterns, which are in lower case. */
static bool matches_any(const char *name, const char *const *patterns)
{
    char lower[PATH_MAX] = "";
    for (size_t i = 0; name[i] && i + 1 < sizeof lower; i++)
        lower[i] = et_lower_case(name[i]);
    while (*patterns && fnmatch(*patterns, lower, 0) != 0)
        patterns++;
    return *patterns;
}

static int add_entry(et_shards *shards, const char *folder, const char *name, et_error *error)
{
    static const char *const unfinished[] = {"*.partial", "*.part", "*.incomplete", NULL};
    static const char *const clutter[] = {".*",
                                          "_success",
                                          "*.md",
                                          "readme*",
                                          "licen[cs]e*",
                                          "*.yml",
                                          "*.yaml",
                                          "config.json",
                                          "thumbs.db",
                                          "desktop.ini",
                                          "*~",
                                          "*.crc",
                                          "*.sha256",
                                          "*.py",
                                          "*.sh",
                                          "__macosx",
                                          "__pycache__",
                                          "_metadata",
                                          "_common_metadata",
                                          "_started_*",
                                          "_committed_*",
                                          NULL};
    char path[PATH_MAX];
    bool has_slash = folder[strlen(folder) - 1] == '/';
    et_format_into(path, sizeof path, "%s%s%s", folder, has_slash ? "" : "/", name);
    if (matches_any(name, unfinished)) {
        et_fail(error, "this shard is incomplete: its writer is still running or has died");
        et_remedy(error, "finish that run, or remove the file if it is left from an earlier one");
        return et_in_file(error, path);
    }
    if (matches_any(name, clutter))
        return 0;
    struct stat about;
    if (stat(path, &about))
        return et_fail_system(error, "open it", path);
    if (S_ISREG(about.st_mode))
        return et_add_shard(shards, path, (uint64_t)about.st_size, error);
    et_fail(error, "a folder of shards must hold only files");
    et_remedy(error, "move this elsewhere, or name the folder that holds the shards");
    return et_in_file(error, path);
}

static int check_names(const et_shards *shards, et_error *error)
{
    const char **names = calloc(shards->count, sizeof *names);
    if (!names)
        return et_fail_memory(error);
    for (size_t i = 0; i < shards->count; i++)
        names[i] = strrchr(shards->at[i].path, '/') + 1;
    int status = et_check_numbering(names, shards->count, error);
    free((void *)names);
    return status;
}

static int list_folder(et_shards *shards, const char *path, et_error *error)
{
    DIR *folder = opendir(path);
    if (!folder)
        return et_fail_system(error, "list it", path);
    int status = 0;
    for (struct dirent *entry; !status && (entry = readdir(folder));)
        status = add_entry(shards, path, entry->d_name, error);
    closedir(folder);
    if (status)
        return -1;
    if (!shards->count) {
        et_fail(error, "the folder is empty, so there are no scores");
        return et_in_file(error, path);
    }
    qsort(shards->at, shards->count, sizeof(et_shard), natural_order);
    return check_names(shards, error) ? et_in_file(error, path) : 0;
}

int et_find_shards(const char *path, et_shards *shards, et_error *error)
{
    if (strcmp(path, "-") == 0)
        return spool(shards, STDIN_FILENO, "standard input", error);
    struct stat about;
    if (stat(path, &about))
        return et_fail_system(error, "open it", path);
    if (S_ISDIR(about.st_mode))
        return list_folder(shards, path, error);
    if (S_ISREG(about.st_mode))
        return et_add_shard(shards, path, (uint64_t)about.st_size, error);
    return spool_pipe(shards, path, error);
}

void et_shards_free(et_shards *shards)
{
    for (size_t i = 0; i < shards->count; i++)
        free(shards->at[i].path);
    free(shards->at);
    if (shards->spool >= 0)
        close(shards->spool);
}
