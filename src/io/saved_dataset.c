#include "io/saved_dataset.h"

#include "base/span.h"
#include "io/source.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <unistd.h>

#define STATE "state.json"
#define NAME_KEY "\"filename\""

/* Far more than any list of shards takes. A larger file is a dump. */
enum { LARGEST_STATE = 1 << 24 };

/* The file of that name, looking from first on and then around. It is files->count if there is none. */
static size_t find_file(const et_shards *files, et_span name, size_t first)
{
    for (size_t i = 0; i < files->count; i++) {
        size_t index = (first + i) % files->count;
        const char *own = et_shard_name(&files->at[index]);
        if (strlen(own) == name.length && memcmp(own, name.at, name.length) == 0)
            return index;
    }
    return files->count;
}

static int read_text(const et_shard *file, char *text, et_error *error)
{
    et_input input = {.path = file->path, .fd = open(file->path, O_RDONLY | O_CLOEXEC), .size = file->size};
    if (input.fd < 0)
        return et_fail_system(error, "open it", file->path);
    int status = et_read_at(&input, text, file->size, 0, error);
    close(input.fd);
    return status;
}

/* The list is "_data_files": [{"filename": "data-00000-of-00002.arrow"}, ...], and no name needs an escape.
 */
static int mark_listed(const et_shards *files, const char *state, bool *is_listed, et_error *error)
{
    size_t index = 0;
    for (const char *next = state; (next = strstr(next, NAME_KEY));) {
        next += strlen(NAME_KEY);
        next += strspn(next, ": \t\r\n\"");
        et_span name = {next, strcspn(next, "\"")};
        index = find_file(files, name, index);
        if (index == files->count) {
            et_fail(error, "the shard %.*s, which " STATE " lists, is missing", ET_SHOW_SPAN(name));
            return et_remedy(error, "copy or save the data set again");
        }
        is_listed[index] = true;
    }
    return 0;
}

/* Once a data set is loaded, its map and filter leave their results beside the shards. */
static int keep_listed(et_shards *files, const bool *is_listed, et_error *error)
{
    for (size_t i = 0; i < files->count; i++) {
        const char *name = et_shard_name(&files->at[i]);
        if (is_listed[i] || strcmp(name, STATE) == 0 || fnmatch("cache-*.arrow", name, 0) == 0)
            continue;
        et_fail(error, STATE " does not list this file among the data set's shards");
        et_remedy(error, "move it elsewhere; it may be left from an earlier save");
        return et_in_file(error, files->at[i].path);
    }
    size_t kept = 0;
    for (size_t i = 0; i < files->count; i++) {
        if (is_listed[i]) {
            files->at[kept++] = files->at[i];
        } else {
            files->size -= files->at[i].size;
            free(files->at[i].path);
        }
    }
    files->count = kept;
    return 0;
}

int et_reconcile_saved_dataset(et_shards *files, et_error *error)
{
    size_t index = find_file(files, (et_span){STATE, strlen(STATE)}, 0);
    if (index == files->count || files->at[index].size > LARGEST_STATE)
        return 0;
    char *state = calloc(files->at[index].size + 1, 1);
    bool *is_listed = calloc(files->count, sizeof *is_listed);
    int status = state && is_listed ? read_text(&files->at[index], state, error) : et_fail_memory(error);
    if (!status && strstr(state, "\"_data_files\"")) {
        status = mark_listed(files, state, is_listed, error);
        if (!status)
            status = keep_listed(files, is_listed, error);
    }
    free(state);
    free(is_listed);
    return status;
}
