#include "scores/shards.h"

#include "base/text.h"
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

int et_add_shard(et_dump *dump, const char *path, uint64_t size, et_error *error)
{
    et_shard shard = {.path = strdup(path), .size = size};
    if (!shard.path || !et_push(&dump->shards, shard)) {
        free(shard.path);
        return et_fail_memory(error);
    }
    dump->size += size;
    return 0;
}

static int spool(et_dump *dump, int from, const char *name, et_error *error)
{
    char buffer[1 << 16];
    if ((dump->spool = et_temporary_file(name, error)) < 0)
        return -1;
    uint64_t size = 0;
    for (ssize_t got; (got = read(from, buffer, sizeof buffer)) != 0;) {
        if (got < 0 && errno != EINTR)
            return et_fail_system(error, "read it", name);
        for (ssize_t done = 0, put; done < got; done += put, size += (uint64_t)put)
            if ((put = write(dump->spool, buffer + done, (size_t)(got - done))) < 0)
                return et_fail_system(error, "copy it to a temporary file in TMPDIR", name);
    }
    return et_add_shard(dump, name, size, error);
}

static int spool_pipe(et_dump *dump, et_error *error)
{
    int fd = open(dump->path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return et_fail_system(error, "open it", dump->path);
    int status = spool(dump, fd, dump->path, error);
    close(fd);
    return status;
}

/* Runs of digits compare as numbers, so rank2 comes before rank10. */
static int natural_order(const void *first, const void *second)
{
    const char *a = ((const et_shard *)first)->path, *b = ((const et_shard *)second)->path;
    while (*a && *b) {
        if (strspn(a, DIGITS) && strspn(b, DIGITS)) {
            a += strspn(a, "0");
            b += strspn(b, "0");
            size_t a_digits = strspn(a, DIGITS), b_digits = strspn(b, DIGITS);
            int order = a_digits == b_digits ? strncmp(a, b, a_digits) : a_digits < b_digits ? -1 : 1;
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

static const char *file_name(const et_dump *dump, size_t shard)
{
    return strrchr(dump->shards.at[shard].path, '/') + 1;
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

static int missing_shard(const et_dump *dump, int64_t number, et_error *error)
{
    et_fail(error, "shard %lld of the numbered set is missing", (long long)number);
    et_remedy(error, "wait for that rank or score it again; to read a part on purpose, renumber the files");
    return et_in_file(error, dump->path);
}

static int check_numbering(const et_dump *dump, et_error *error)
{
    size_t count = dump->shards.count, offset = 0;
    const char *first = file_name(dump, 0), *last = file_name(dump, count - 1);
    int64_t total = stated_total(first, &offset);
    const char *rank = et_find_in_any_case(first, "rank"); /* ranks start at 0 */
    if (!total && count == 1) {
        if (!rank)
            return 0;
        offset = (size_t)(rank - first) + strcspn(rank, DIGITS ".");
    } else if (!total) {
        while (first[offset] && first[offset] == last[offset])
            offset++;
        while (offset && strchr(DIGITS, first[offset - 1]))
            offset--;
    }
    int64_t lowest = shard_number(first, first, offset), gap = -1;
    for (size_t i = 0; i < count; i++) {
        int64_t number = shard_number(file_name(dump, i), first, offset);
        if (number < 0)
            return 0; /* not a numbered set */
        if (gap < 0 && number - lowest != (int64_t)i)
            gap = lowest + (int64_t)i;
    }
    /* Numbers that are mostly gaps are offsets, dates or job ids. */
    int64_t highest = shard_number(last, first, offset);
    if (!total && highest > 4 * (int64_t)count + 8)
        return 0;
    if (lowest > 1 || (lowest == 1 && rank && !total))
        return missing_shard(dump, lowest - 1, error);
    if (gap >= 0)
        return missing_shard(dump, gap, error);
    if (total > (int64_t)count)
        return missing_shard(dump, lowest == 1 && rank ? 0 : highest + 1, error);
    return 0;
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

static int add_entry(et_dump *dump, const char *name, et_error *error)
{
    static const char *const unfinished[] = {"*.partial", "*.part", "*.incomplete", NULL};
    static const char *const clutter[] = {
        ".*",       "_success",    "*.md",      "readme*",     "licen[cs]e*", "*.yml",
        "*.yaml",   "config.json", "thumbs.db", "desktop.ini", "*~",          "*.crc",
        "*.sha256", "*.py",        "*.sh",      "__macosx",    "__pycache__", NULL};
    char path[PATH_MAX];
    size_t length = strlen(dump->path);
    et_format_into(path, sizeof path, "%s%s%s", dump->path, dump->path[length - 1] == '/' ? "" : "/", name);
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
        return et_add_shard(dump, path, (uint64_t)about.st_size, error);
    et_fail(error, "a folder of shards must hold only files");
    et_remedy(error, "move this elsewhere, or name the folder that holds the shards");
    return et_in_file(error, path);
}

static int list_folder(et_dump *dump, et_error *error)
{
    DIR *folder = opendir(dump->path);
    if (!folder)
        return et_fail_system(error, "list it", dump->path);
    int status = 0;
    for (struct dirent *entry; !status && (entry = readdir(folder));)
        status = add_entry(dump, entry->d_name, error);
    closedir(folder);
    if (status)
        return -1;
    if (!dump->shards.count) {
        et_fail(error, "the folder is empty, so there are no scores");
        return et_in_file(error, dump->path);
    }
    qsort(dump->shards.at, dump->shards.count, sizeof(et_shard), natural_order);
    return check_numbering(dump, error);
}

int et_find_shards(et_dump *dump, et_error *error)
{
    if (strcmp(dump->path, "-") == 0)
        return spool(dump, STDIN_FILENO, "standard input", error);
    struct stat about;
    if (stat(dump->path, &about))
        return et_fail_system(error, "open it", dump->path);
    if (S_ISDIR(about.st_mode))
        return list_folder(dump, error);
    if (S_ISREG(about.st_mode))
        return et_add_shard(dump, dump->path, (uint64_t)about.st_size, error);
    return spool_pipe(dump, error);
}
