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

static int add_file(et_shard_list *list, const char *path, uint64_t size, et_error *error)
{
    et_shard_file file = {strdup(path), size};
    if (file.path && et_push(&list->files, file))
        return 0;
    free(file.path);
    return et_fail_memory(error);
}

static int spool(et_shard_list *list, int from, const char *name, et_error *error)
{
    list->spool = et_temporary_file(name, error);
    if (list->spool < 0)
        return -1;
    char buffer[1 << 16];
    uint64_t size = 0;
    for (ssize_t got; (got = read(from, buffer, sizeof buffer)) != 0;) {
        if (got < 0 && errno == EINTR)
            continue;
        if (got < 0)
            return et_fail_system(error, "read it", name);
        if (et_write_all(list->spool, buffer, (size_t)got))
            return et_fail_system(error, "copy it to a temporary file in TMPDIR", name);
        size += (uint64_t)got;
    }
    return add_file(list, name, size, error);
}

static int spool_pipe(et_shard_list *list, const char *path, et_error *error)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return et_fail_system(error, "open it", path);
    int status = spool(list, fd, path, error);
    close(fd);
    return status;
}

/* Digits compare as whole numbers, so rank2 comes before rank10, and before rank03 too. */
static int natural_order(const void *first, const void *second)
{
    const char *a = ((const et_shard_file *)first)->path, *b = ((const et_shard_file *)second)->path;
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
    return order ? order
                 : strcmp(((const et_shard_file *)first)->path, ((const et_shard_file *)second)->path);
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

static int add_entry(et_shard_list *list, const char *folder, const char *name, et_error *error)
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
        return add_file(list, path, (uint64_t)about.st_size, error);
    et_fail(error, "a folder of shards must hold only files");
    et_remedy(error, "move this elsewhere, or name the folder that holds the shards");
    return et_in_file(error, path);
}

static int check_names(const et_shard_list *list, et_error *error)
{
    const char **names = calloc(list->files.count, sizeof *names);
    if (!names)
        return et_fail_memory(error);
    for (size_t i = 0; i < list->files.count; i++)
        names[i] = strrchr(list->files.at[i].path, '/') + 1;
    int status = et_check_numbering(names, list->files.count, error);
    free((void *)names);
    return status;
}

static int list_folder(et_shard_list *list, const char *path, et_error *error)
{
    DIR *folder = opendir(path);
    if (!folder)
        return et_fail_system(error, "list it", path);
    int status = 0;
    for (struct dirent *entry; !status && (entry = readdir(folder));)
        status = add_entry(list, path, entry->d_name, error);
    closedir(folder);
    if (status)
        return -1;
    if (!list->files.count) {
        et_fail(error, "the folder is empty, so there are no scores");
        return et_in_file(error, path);
    }
    qsort(list->files.at, list->files.count, sizeof(et_shard_file), natural_order);
    return check_names(list, error) ? et_in_file(error, path) : 0;
}

int et_find_shards(const char *path, et_shard_list *list, et_error *error)
{
    *list = (et_shard_list){.spool = -1};
    if (strcmp(path, "-") == 0)
        return spool(list, STDIN_FILENO, "standard input", error);
    struct stat about;
    if (stat(path, &about))
        return et_fail_system(error, "open it", path);
    if (S_ISDIR(about.st_mode))
        return list_folder(list, path, error);
    if (S_ISREG(about.st_mode))
        return add_file(list, path, (uint64_t)about.st_size, error);
    return spool_pipe(list, path, error);
}

void et_shard_list_free(et_shard_list *list)
{
    for (size_t i = 0; i < list->files.count; i++)
        free(list->files.at[i].path);
    free(list->files.at);
}
