#include "io/shards.h"

#include "base/text.h"
#include "io/atomic.h"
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

static const char *file_name(const et_shard_list *list, size_t shard)
{
    return strrchr(list->files.at[shard].path, '/') + 1;
}

/* The number at offset in name, if name is otherwise the same as pattern; else -1. */
static int64_t shard_number(const char *name, const char *pattern, size_t offset)
{
    if (strncmp(name, pattern, offset) != 0)
        return -1;
    size_t digits = strspn(name + offset, DIGITS);
    int64_t number;
    bool same_rest = strcmp(name + offset + digits, pattern + offset + strspn(pattern + offset, DIGITS)) == 0;
    return same_rest && et_parse_integer(name + offset, digits, &number) ? number : -1;
}

/* The N of a name such as "shard-00002-of-N", and where the shard's own number starts; else 0. */
static int64_t stated_total(const char *name, size_t *offset)
{
    for (const char *of = strstr(name, "of"); of; of = strstr(of + 1, "of")) {
        const char *total = of + 2 + strspn(of + 2, "-_"), *own = of;
        while (own > name && strchr("-_", own[-1]))
            own--;
        const char *own_end = own;
        while (own > name && strchr(DIGITS, own[-1]))
            own--;
        int64_t number;
        if (own < own_end && et_parse_integer(total, strspn(total, DIGITS), &number)) {
            *offset = (size_t)(own - name);
            return number;
        }
    }
    return 0;
}

/* Where the number starts that tells the shards apart, or that is a lone shard's rank. */
static size_t find_number(const char *first, const char *last, const char *rank)
{
    if (first == last)
        return (size_t)(rank - first) + strcspn(rank, DIGITS ".");
    size_t offset = 0;
    while (first[offset] && first[offset] == last[offset])
        offset++;
    while (offset && strchr(DIGITS, first[offset - 1]))
        offset--;
    return offset;
}

/* A number that the shards' names leave out, or -1 if they are complete or not a numbered set. A set may
 * start at 0 or 1, but ranks start at 0. */
static int64_t find_missing_number(const et_shard_list *list)
{
    size_t count = list->files.count, offset = 0;
    const char *first = file_name(list, 0), *last = file_name(list, count - 1);
    const char *rank = et_find_in_any_case(first, "rank");
    int64_t total = stated_total(first, &offset);
    if (!total && count == 1 && !rank)
        return -1;
    if (!total)
        offset = find_number(first, last, rank);

    int64_t lowest = shard_number(first, first, offset), gap = -1;
    for (size_t i = 0; i < count; i++) {
        int64_t number = shard_number(file_name(list, i), first, offset);
        if (number < 0)
            return -1;
        if (gap < 0 && number - lowest != (int64_t)i)
            gap = lowest + (int64_t)i;
    }
    /* Numbers that are mostly gaps are offsets, dates or job ids. */
    int64_t highest = shard_number(last, first, offset);
    if (!total && highest > 4 * (int64_t)count + 8)
        return -1;
    if (lowest > 1 || (lowest == 1 && rank && !total))
        return lowest - 1;
    if (gap >= 0 || total <= (int64_t)count)
        return gap;
    return lowest == 1 && rank ? 0 : highest + 1;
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
    static const char *const clutter[] = {
        ".*",       "_success",    "*.md",      "readme*",     "licen[cs]e*", "*.yml",
        "*.yaml",   "config.json", "thumbs.db", "desktop.ini", "*~",          "*.crc",
        "*.sha256", "*.py",        "*.sh",      "__macosx",    "__pycache__", NULL};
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
    int64_t missing = find_missing_number(list);
    if (missing < 0)
        return 0;
    et_fail(error, "shard %lld of the numbered set is missing", (long long)missing);
    et_remedy(error, "wait for that rank or score it again; to read a part on purpose, renumber the files");
    return et_in_file(error, path);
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
