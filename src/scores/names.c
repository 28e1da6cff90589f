#include "scores/names.h"

#include "base/text.h"

#include <stdlib.h>
#include <strings.h>

static size_t without_endings(const char *name, size_t length)
{
    static const char *const endings[] = {".gz",  ".zst",         ".h5",   ".hdf5",  ".csv",
                                          ".tsv", ".txt",         ".json", ".jsonl", ".npy",
                                          ".npz", ".safetensors", ".log",  ".kld",   ".bin"};
    for (size_t i = 0; i < ET_LENGTH(endings); i++) {
        size_t cut = strlen(endings[i]);
        if (length > cut && strncasecmp(name + length - cut, endings[i], cut) == 0)
            length -= cut;
    }
    return length;
}

/* Names a dump by the last parts of its path. */
static void name_run(const et_dump *dump, int parts, et_name *name)
{
    const char *path = strcmp(dump->path, "-") == 0 ? "stdin" : dump->path;
    const et_keys *keys = &dump->keys;
    size_t end = strlen(path);
    while (end > 1 && path[end - 1] == '/')
        end--;
    size_t first = end;
    while (first && (path[first - 1] != '/' || --parts))
        first--;
    end = without_endings(path, end);
    if (*keys->name || (dump->arrays.count && *keys->metadata.model)) {
        et_format_into(name->text, ET_NAME_SIZE, "%s", *keys->name ? keys->name : keys->metadata.model);
        return;
    }
    et_format_into(name->text, ET_NAME_SIZE, "%.*s", (int)(end > first ? end - first : 0), path + first);
    if (keys->at_window)
        et_append(name->text, ET_NAME_SIZE, " at %lld", (long long)keys->at_window);
    if (keys->at_stride != keys->at_window)
        et_append(name->text, ET_NAME_SIZE, "/%lld", (long long)keys->at_stride);
}

static bool is_used_before(const et_name *names, size_t index)
{
    for (size_t i = 0; i < index; i++)
        if (strcmp(names[i].text, names[index].text) == 0)
            return true;
    return false;
}

static bool are_distinct(const et_name *names, size_t count)
{
    while (count && !is_used_before(names, count - 1))
        count--;
    return !count;
}

et_name *et_name_runs(et_dump *const *dumps, size_t count, size_t least, et_error *error)
{
    if (!count || count < least) {
        et_fail(error, "this needs at least %s",
                least > 1 ? "two dumps, a baseline and a candidate" : "one dump");
        return NULL;
    }
    et_name *names = calloc(count, sizeof *names);
    if (!names) {
        et_fail_memory(error);
        return NULL;
    }
    /* Checkpoints often differ only in a folder's name, so longer ends of the paths are tried. If none tells
     * them apart, the short names are numbered. */
    static const int tries[] = {1, 2, 3, 1};
    for (size_t try = 0; try < ET_LENGTH(tries) && (!try || !are_distinct(names, count)); try++)
        for (size_t i = 0; i < count; i++)
            name_run(dumps[i], tries[try], &names[i]);
    for (size_t i = 0; i < count; i++)
        for (size_t length = strlen(names[i].text), copy = 2; is_used_before(names, i); copy++)
            et_format_into(names[i].text + length, sizeof names[i].text - length, " (%zu)", copy);
    return names;
}

bool et_ends_word(const char *name, size_t length)
{
    return strchr("_-/. ", name[length]); /* which finds the end of the name too */
}

size_t et_stem_length(const char *name, int64_t window)
{
    char ending[32];
    et_format_into(ending, sizeof ending, "_w%lld", (long long)window);
    const char *found = strstr(name, ending);
    return found && et_ends_word(found, strlen(ending)) ? (size_t)(found - name) : strlen(name);
}
