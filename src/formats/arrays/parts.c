#include "formats/arrays/parts.h"

#include "base/text.h"
#include "scores/choice.h"

#include <fnmatch.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define DIGITS "0123456789"

enum { MANY_PARTS = 32 }; /* so many unrelated names are titles, not models or splits */

static int compare_entries(const void *a, const void *b)
{
    return et_compare_versions(((const et_listed *)a)->name, ((const et_listed *)b)->name);
}

void et_sort_entries(et_contents *contents)
{
    qsort(contents->entries.at, contents->entries.count, sizeof(et_listed), compare_entries);
}

const et_listed *et_find_entry(const et_contents *contents, const char *path)
{
    et_listed wanted = {.name = (char *)path + (*path == '/')};
    return bsearch(&wanted, contents->entries.at, contents->entries.count, sizeof wanted, compare_entries);
}

int et_describe_entry(const et_contents *contents, const et_listed *entry, et_dataset *dataset,
                      et_error *error)
{
    *dataset = (et_dataset){.input = contents->input, .name = entry->name};
    return contents->container->describe(contents->state, entry->tag, dataset, error);
}

const char *et_leaf_of(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

size_t et_folder_length(const char *path)
{
    return (size_t)(et_leaf_of(path) - path);
}

bool et_is_listed(const char *word, const char *const *words, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!strcasecmp(word, words[i]))
            return true;
    return false;
}

/* In a key's path, * stands for the name of a document. */
static bool is_named_by(const char *given, const et_listed *entry)
{
    given += *given == '/';
    return strchr(given, '*') ? !fnmatch(given, entry->name, FNM_PATHNAME) : !strcmp(given, entry->name);
}

/* Where the name of the group that holds the array starts. */
static size_t parent_start(const char *path)
{
    size_t start = et_folder_length(path);
    for (start -= start > 0; start && path[start - 1] != '/';)
        start--;
    return start;
}

const char *et_entry_field_name(const et_contents *contents, const et_listed *entry,
                                char buffer[ET_NAME_SIZE])
{
    const et_keys *keys = contents->input->keys;
    for (int field = 0; field < ET_FIELDS; field++) {
        const char *given = keys->field[field];
        if (*given && is_named_by(given, entry))
            return given;
    }
    if (contents->naming == ET_PART_THEN_FIELD)
        return et_leaf_of(entry->name);
    size_t start = parent_start(entry->name), end = et_folder_length(entry->name);
    et_format_into(buffer, ET_NAME_SIZE, "%.*s", end ? (int)(end - start - 1) : 0, entry->name + start);
    return buffer;
}

/* Whether the starts of two paths differ in nothing but their numbers. */
static bool are_alike(const char *a, size_t a_length, const char *b, size_t b_length)
{
    for (size_t i = 0, k = 0;; i++, k++) {
        i += strspn(a + i, DIGITS);
        k += strspn(b + k, DIGITS);
        if (i >= a_length || k >= b_length || a[i] != b[k])
            return i >= a_length && k >= b_length;
    }
}

/* One of a numbered series belongs to it even if it holds integers or cannot be read. */
static bool is_in_series(const et_contents *contents, const et_listed *entry)
{
    for (size_t i = 0; i < ET_MIN(contents->entries.count, ET_MOST_PROBED); i++) {
        const et_listed *other = &contents->entries.at[i];
        if (other->is_float && are_alike(entry->name, strlen(entry->name), other->name, strlen(other->name)))
            return true;
    }
    return false;
}

static bool may_be_float(const et_contents *contents, const et_listed *entry)
{
    et_dataset dataset;
    bool is_other = !et_describe_entry(contents, entry, &dataset, &(et_error){0}) &&
                    (!dataset.rank || !et_is_float(dataset.type));
    et_dataset_close(&dataset);
    return !is_other;
}

static bool is_unnamed_value(const et_contents *contents, size_t index)
{
    const et_listed *entry = &contents->entries.at[index];
    if (contents->entries.count == 1)
        return true;
    if (et_usual_field(et_leaf_of(entry->name)) != ET_FIELDS)
        return false;
    return is_in_series(contents, entry) || (index >= ET_MOST_PROBED && may_be_float(contents, entry));
}

static int collect_parts(et_contents *contents, et_naming naming, et_error *error)
{
    contents->naming = naming;
    for (size_t i = 0; i < contents->entries.count; i++) {
        const et_listed *entry = &contents->entries.at[i];
        char buffer[ET_NAME_SIZE];
        const char *name = et_entry_field_name(contents, entry, buffer);
        bool is_value = naming == ET_PART_ALONE ? is_unnamed_value(contents, i)
                                                : *name && et_names_value(name, contents->input->keys);
        if (is_value && !entry->is_scalar && !et_push(&contents->parts, entry))
            return et_fail_memory(error);
    }
    return 0;
}

static const char *named_scores(const et_contents *contents)
{
    const et_keys *keys = contents->input->keys;
    return keys->field[*keys->field[ET_FIELD_NLL] ? ET_FIELD_NLL : ET_FIELD_LOGPROB];
}

int et_find_parts(et_contents *contents, et_error *error)
{
    const char *named = named_scores(contents);
    const et_listed *exact = *named ? et_find_entry(contents, named) : NULL;
    if (exact)
        return et_push(&contents->parts, exact) ? 0 : et_fail_memory(error);
    et_naming first = strchr(et_leaf_of(named), '*') ? ET_FIELD_THEN_PART : ET_PART_THEN_FIELD;
    et_naming last = *named ? ET_FIELD_THEN_PART : ET_PART_ALONE;
    for (et_naming naming = first; !contents->parts.count && naming <= last; naming++)
        if (collect_parts(contents, naming, error))
            return -1;
    return 0;
}

bool et_are_in_one_part(const et_contents *contents, const et_listed *a, const et_listed *b)
{
    size_t start = parent_start(a->name);
    if (contents->naming == ET_FIELD_THEN_PART)
        return et_folder_length(b->name) && !strcmp(et_leaf_of(a->name), et_leaf_of(b->name)) &&
               start == parent_start(b->name) && !strncmp(a->name, b->name, start);
    size_t length = et_folder_length(a->name);
    return length == et_folder_length(b->name) && !strncmp(a->name, b->name, length);
}

int et_keep_chosen_parts(et_contents *contents, et_error *error)
{
    const et_listed *value = contents->fields[ET_VALUES];
    char chosen[ET_NAME_SIZE], other[ET_NAME_SIZE];
    const char *name = et_entry_field_name(contents, value, chosen);
    size_t kept = 0;
    for (size_t i = 0; i < contents->parts.count; i++)
        if (contents->naming == ET_PART_ALONE ||
            !strcmp(name, et_entry_field_name(contents, contents->parts.at[i], other)))
            contents->parts.at[kept++] = contents->parts.at[i];
    contents->parts.count = kept;
    return kept || et_push(&contents->parts, value) ? 0 : et_fail_memory(error);
}

/* The part's name without digits and separators. */
static void stem_of(const et_contents *contents, size_t part, char stem[ET_NAME_SIZE])
{
    size_t length, count = 0;
    const char *name = et_contents_part_name(contents, part, &length);
    for (size_t i = 0; i < length && count + 1 < ET_NAME_SIZE; i++)
        if (!strchr(DIGITS "_-. ", name[i]))
            stem[count++] = name[i];
    stem[count] = '\0';
}

static bool lies_among_documents(const char *path)
{
    static const char *const folders[] = {"docs/",    "documents/", "sequences/",
                                          "samples/", "texts/",     "books/"};
    for (size_t i = 0; i < ET_LENGTH(folders); i++)
        if (et_find_in_any_case(path, folders[i]))
            return true;
    return false;
}

/* A writer that dies can leave a document's group with everything but its scores. */
static int check_for_gaps(const et_contents *contents, et_error *error)
{
    const char *first = contents->parts.at[0]->name;
    if (contents->naming != ET_PART_THEN_FIELD || strchr(named_scores(contents), '/'))
        return 0;
    for (size_t i = 0; i < contents->entries.count; i++) {
        const char *name = contents->entries.at[i].name;
        char path[PATH_MAX];
        et_format_into(path, sizeof path, "%.*s%s", (int)et_folder_length(name), name, et_leaf_of(first));
        if (are_alike(name, et_folder_length(name), first, et_folder_length(first)) &&
            !et_find_entry(contents, path)) {
            et_fail(error, "there is '%s' but no '%s', so the file is incomplete", name, path);
            return et_remedy(error, "write the same arrays for every document");
        }
    }
    return 0;
}

int et_judge_parts(et_contents *contents, et_error *error)
{
    static const char *const documents[] = {"",    "arr",  "article", "book",     "d",
                                            "doc", "item", "example", "document", "sample",
                                            "seq", "row",  "text",    "sentence", "sequence"};
    char stem[ET_NAME_SIZE], other[ET_NAME_SIZE];
    stem_of(contents, 0, stem);
    bool is_numbered = true, is_nested = false;
    for (size_t i = 1; i < contents->parts.count; i++) {
        stem_of(contents, i, other);
        is_numbered &= !strcmp(stem, other);
        is_nested |= strchr(other, '/') != NULL;
    }
    et_rows rows = contents->input->keys->rows;
    const char *first = contents->parts.at[0]->name;
    bool are_stretches =
        is_numbered && ET_IS_ONE_OF(stem, "batch", "block", "chunk", "part", "rank", "shard");

    bool look_like_documents = is_numbered ? et_is_listed(stem, documents, ET_LENGTH(documents))
                                           : contents->parts.count >= MANY_PARTS;
    look_like_documents = !is_nested && (look_like_documents || lies_among_documents(first));
    const char *named = named_scores(contents);
    if (contents->parts.count == 1) {
        /* A shard may hold just one document's group. */
        bool is_grouped = contents->naming != ET_PART_ALONE && et_folder_length(first) && !strchr(named, '/');
        contents->parts_are_documents =
            strchr(named, '*') || (is_grouped && look_like_documents && strpbrk(first, DIGITS));
        contents->parts_have_ids = true;
        return check_for_gaps(contents, error);
    }
    contents->parts_are_documents = rows ? rows == ET_ROWS_DOCUMENTS : !are_stretches;
    contents->parts_have_ids = strcmp(stem, "arr") != 0; /* numpy.savez's own names */
    if (rows || are_stretches || strchr(named, '*') || look_like_documents)
        return check_for_gaps(contents, error);
    et_fail(error, "%zu arrays could hold the scores, such as '%s' and '%s'", contents->parts.count, first,
            contents->parts.at[1]->name);
    return et_remedy(error, "choose with nll=PATH or logprob=PATH, where * can stand for each document's "
                            "name, or add rows=documents if each array is a document");
}

const char *et_contents_part_name(const et_contents *contents, size_t part, size_t *length)
{
    const char *name = contents->parts.at[part]->name, *end = name + strlen(name);
    if (contents->naming == ET_PART_THEN_FIELD && et_folder_length(name))
        end = et_leaf_of(name) - 1;
    /* Leave out the groups that all parts lie in. */
    const char *first = contents->parts.at[0]->name,
               *last = contents->parts.at[contents->parts.count - 1]->name;
    const char *start = name;
    for (size_t i = 0; name + i < end && first[i] && first[i] == last[i]; i++)
        if (name[i] == '/')
            start = name + i + 1;
    *length = (size_t)(end - start);
    return start;
}
