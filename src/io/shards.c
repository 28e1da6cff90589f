#include "io/shards.h"

#include "base/text.h"
#include "io/atomic.h"
#include "io/numbering.h"
#include "io/saved_dataset.h"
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

/* Hadoop leaves .NAME.crc beside each part, so the loss of any part shows, even of the last. */
static int check_part_is_there(const char *checksum, et_error *error)
{
    const char *name = strrchr(checksum, '/') + 1;
    char part[PATH_MAX];
    et_format_into(part, sizeof part, "%.*s%s", (int)(name - checksum), checksum, name + 1);
    part[strlen(part) - strlen(".crc")] = '\0';
    if (access(part, F_OK) == 0)
        return 0;
    et_fail(error, "this shard is missing, though its hidden .crc file is there");
    et_remedy(error, "copy or write the folder again; to read a part on purpose, remove that file too");
    return et_in_file(error, part);
}

static int refuse_inner_folder(const char *path, et_error *error)
{
    et_fail(error, "a folder of shards must hold only files, or only partitions such as group=web");
    et_remedy(error, "move this elsewhere, or name the folder that holds the shards");
    return et_in_file(error, path);
}

static int refuse_delta_table(const char *path, et_error *error)
{
    et_fail(error, "this is a Delta table, whose files also hold rows that were deleted or overwritten");
    et_remedy(error, "read it as a table, and write that as plain Parquet");
    return et_in_file(error, path);
}

static int add_folder(et_shards *shards, const char *path, et_error *error);

static int add_entry(et_shards *shards, const char *folder, const char *name, et_error *error)
{
    static const char *const unfinished[] = {"*.partial", "*.part", "*.incomplete", "_temporary", NULL};
    static const char *const clutter[] = {
        ".*",          "_success",     "*.md",        "readme*",           "licen[cs]e*",
        "*.yml",       "*.yaml",       "config.json", "dataset_info.json", "thumbs.db",
        "desktop.ini", "*~",           "*.crc",       "*.sha256",          "*.py",
        "*.sh",        "__macosx",     "__pycache__", "_metadata",         "_common_metadata",
        "_started_*",  "_committed_*", NULL};
    char path[PATH_MAX];
    bool has_slash = folder[strlen(folder) - 1] == '/';
    et_format_into(path, sizeof path, "%s%s%s", folder, has_slash ? "" : "/", name);
    if (matches_any(name, unfinished)) {
        et_fail(error, "this shard is incomplete: its writer is still running or has died");
        et_remedy(error, "finish that run, or remove the file if it is left from an earlier one");
        return et_in_file(error, path);
    }
    if (strcmp(name, "_delta_log") == 0)
        return refuse_delta_table(folder, error);
    if (fnmatch(".part-*.crc", name, 0) == 0)
        return check_part_is_there(path, error);
    if (matches_any(name, clutter))
        return 0;
    struct stat about;
    if (stat(path, &about))
        return et_fail_system(error, "open it", path);
    if (S_ISREG(about.st_mode))
        return et_add_shard(shards, path, (uint64_t)about.st_size, error);
    bool is_partition = S_ISDIR(about.st_mode) && strchr(name + 1, '=');
    return is_partition ? add_folder(shards, path, error) : refuse_inner_folder(path, error);
}

static int refuse_empty(const char *path, et_error *error)
{
    et_fail(error, "the folder is empty, so there are no scores");
    return et_in_file(error, path);
}

static int add_folder(et_shards *shards, const char *path, et_error *error)
{
    DIR *folder = opendir(path);
    if (!folder)
        return et_fail_system(error, "list it", path);
    size_t before = shards->count;
    int status = 0;
    for (struct dirent *entry; !status && (entry = readdir(folder));)
        status = add_entry(shards, path, entry->d_name, error);
    closedir(folder);
    return !status && shards->count == before ? refuse_empty(path, error) : status;
}

/* The length of a shard's path up to its name. */
static int folder_length(const et_shard *shard)
{
    return (int)(et_shard_name(shard) - shard->path);
}

static size_t depth_of(const et_shard *shard)
{
    size_t depth = 0;
    for (const char *next = shard->path; *next; next++)
        depth += *next == '/';
    return depth;
}

static int check_depths(const et_shards *shards, et_error *error)
{
    for (const et_shard *first = shards->at, *other = first; other < first + shards->count; other++)
        if (depth_of(other) != depth_of(first))
            return refuse_inner_folder(depth_of(other) > depth_of(first) ? other->path : first->path, error);
    return 0;
}

static int check_names(const et_shard *shards, size_t count, et_error *error)
{
    const char **names = calloc(count, sizeof *names);
    if (!names)
        return et_fail_memory(error);
    for (size_t i = 0; i < count; i++)
        names[i] = et_shard_name(&shards[i]);
    int status = et_check_numbering(names, count, error);
    free((void *)names);
    return status;
}

/* Whether Spark finished the folder and left a checksum for every part. Those then list the parts. */
static bool is_listed_by_spark(const et_shards *shards, const char *folder)
{
    char path[PATH_MAX];
    for (const et_shard *part = shards->at; part < shards->at + shards->count; part++) {
        et_format_into(path, sizeof path, "%.*s.%s.crc", folder_length(part), part->path,
                       et_shard_name(part));
        if (access(path, F_OK) != 0)
            return false;
    }
    et_format_into(path, sizeof path, "%s/_SUCCESS", folder);
    return access(path, F_OK) == 0;
}

/* Spark and Ray number parts by task across all partitions, and in Spark a task with no rows leaves a gap.
 * Other writers number each partition's from the start. */
static int check_numbering(const et_shards *shards, const char *folder, et_error *error)
{
    if (fnmatch("part-[0-9]*[-.]c[0-9][0-9][0-9]*", et_shard_name(shards->at), 0) == 0)
        return is_listed_by_spark(shards, folder) ? 0 : check_names(shards->at, shards->count, error);
    if (fnmatch("*_[0-9][0-9][0-9][0-9][0-9][0-9][-_][0-9]*.parquet", et_shard_name(shards->at), 0) == 0)
        return check_names(shards->at, shards->count, error);
    const et_shard *last = shards->at + shards->count;
    for (const et_shard *first = shards->at, *end; first < last; first = end) {
        int length = folder_length(first);
        end = first + 1;
        while (end < last && strncmp(end->path, first->path, (size_t)length) == 0)
            end++;
        if (!check_names(first, (size_t)(end - first), error))
            continue;
        bool is_partition = (size_t)length > strlen(folder) + 1;
        return is_partition ? ET_SET_PART(error->file, "%.*s", length - 1, first->path) : -1;
    }
    return 0;
}

static int list_folder(et_shards *shards, const char *path, et_error *error)
{
    if (add_folder(shards, path, error))
        return -1;
    qsort(shards->at, shards->count, sizeof(et_shard), natural_order);
    if (check_depths(shards, error) || et_reconcile_saved_dataset(shards, error))
        return *error->file ? -1 : et_in_file(error, path);
    if (!shards->count)
        return refuse_empty(path, error);
    if (check_numbering(shards, path, error))
        return *error->file ? -1 : et_in_file(error, path);
    return 0;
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
