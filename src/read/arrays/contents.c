#include "read/arrays/contents.h"

#include "core/text.h"
#include "read/fields.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum {
    MOST_PROBED = 128, /* a file with more arrays than this has them in parts that are all alike */
    MANY_PARTS = 32,   /* so many unrelated names are titles, not models or splits */
    PATH_SIZE = 4096
};

static int compare_entries(const void *a, const void *b)
{
    return strverscmp(((const et_listed *)a)->name, ((const et_listed *)b)->name);
}

static const et_listed *find_entry(const et_contents *contents, const char *path)
{
    et_listed wanted = {.name = (char *)path + (*path == '/')};
    return bsearch(&wanted, contents->entries.at, contents->entries.count, sizeof wanted, compare_entries);
}

static const char *leaf_of(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

/* With its closing slash. */
static size_t folder_length(const char *path)
{
    return (size_t)(leaf_of(path) - path);
}

static bool is_listed(const char *word, const char *const *words, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!strcasecmp(word, words[i]))
            return true;
    return false;
}

#define IS_ONE_OF(word, ...)                                                                                 \
    is_listed(word, (const char *const[]){__VA_ARGS__}, ET_LENGTH(((const char *const[]){__VA_ARGS__})))

static int describe(const et_contents *contents, const et_listed *entry, et_dataset *dataset, et_error *error)
{
    *dataset = (et_dataset){.input = contents->input, .name = entry->name};
    return contents->container->describe(contents->state, entry->tag, dataset, error);
}

/* np.savez has no attributes, so people save metadata as scalars. */
static int take_scalar(et_dataset *dataset, et_metadata *metadata, et_error *error)
{
    et_slice slice = {0};
    et_workspace work = {0};
    int status = et_dataset_start(dataset, error) || et_dataset_read(dataset, 0, 1, &slice, &work, error);
    if (!status) {
        int64_t number;
        char digits[24];
        et_slice_integers(&slice, 0, 1, &number);
        et_format_into(digits, sizeof digits, "%lld", (long long)number);
        if (slice.type == ET_STRING || number != ET_NOT_WHOLE)
            status = et_metadata_set(metadata, dataset->name,
                                     slice.type == ET_STRING ? et_slice_text(&slice, 0) : digits, error);
    }
    et_slice_free(&slice);
    et_workspace_free(&work);
    return status ? -1 : 0;
}

/* An array that cannot be read matters only if it is needed, so the first such reason is just kept. */
static int probe(et_contents *contents, et_metadata *metadata, et_error *unreadable, et_error *error)
{
    bool takes_bfloat16 = contents->input->keys->dtype == ET_DTYPE_BFLOAT16;
    int status = 0;
    for (size_t i = 0; !status && i < ET_MIN(contents->entries.count, MOST_PROBED); i++) {
        et_listed *entry = &contents->entries.at[i];
        et_dataset dataset;
        et_error reason;
        if (!describe(contents, entry, &dataset, &reason)) {
            entry->is_scalar = dataset.rank == 0;
            entry->flat_size = dataset.rank == 1 && !dataset.is_ragged ? dataset.rows : 0;
            entry->is_float = et_is_float(dataset.type) || (takes_bfloat16 && dataset.item_size == 2);
            if (entry->is_scalar && !dataset.is_ragged && !folder_length(entry->name))
                status = take_scalar(&dataset, metadata, error);
        } else if (!unreadable->status) {
            *unreadable = reason;
        }
        et_dataset_close(&dataset);
    }
    return status;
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
    size_t start = folder_length(path);
    for (start -= start > 0; start && path[start - 1] != '/';)
        start--;
    return start;
}

/* The field's name in a path, as et_choose_fields should see it. */
static const char *field_name(const et_contents *contents, const et_listed *entry, char buffer[ET_NAME_SIZE])
{
    const et_keys *keys = contents->input->keys;
    for (int field = 0; field < ET_FIELDS; field++) {
        const char *given = keys->field[field];
        if (*given && is_named_by(given, entry))
            return given;
    }
    if (contents->naming == ET_PART_THEN_FIELD)
        return leaf_of(entry->name);
    size_t start = parent_start(entry->name), end = folder_length(entry->name);
    et_format_into(buffer, ET_NAME_SIZE, "%.*s", end ? (int)(end - start - 1) : 0, entry->name + start);
    return buffer;
}

static bool is_unnamed_value(const et_contents *contents, size_t index)
{
    const et_listed *entry = &contents->entries.at[index];
    if (contents->entries.count == 1)
        return true;
    if (et_usual_field(leaf_of(entry->name)) != ET_FIELDS)
        return false;
    return index < MOST_PROBED ? entry->is_float : contents->parts.count > 1;
}

static int collect_parts(et_contents *contents, et_naming naming, et_error *error)
{
    contents->naming = naming;
    for (size_t i = 0; i < contents->entries.count; i++) {
        const et_listed *entry = &contents->entries.at[i];
        char buffer[ET_NAME_SIZE];
        const char *name = field_name(contents, entry, buffer);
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

/* Lists every array that could hold scores, under the first naming that gives any. */
static int find_parts(et_contents *contents, et_error *error)
{
    const char *named = named_scores(contents);
    const et_listed *exact = *named ? find_entry(contents, named) : NULL;
    if (exact)
        return et_push(&contents->parts, exact) ? 0 : et_fail_memory(error);
    et_naming first = strchr(leaf_of(named), '*') ? ET_FIELD_THEN_PART : ET_PART_THEN_FIELD;
    et_naming last = *named ? ET_FIELD_THEN_PART : ET_PART_ALONE;
    for (et_naming naming = first; !contents->parts.count && naming <= last; naming++)
        if (collect_parts(contents, naming, error))
            return -1;
    return 0;
}

static bool are_in_one_part(const et_contents *contents, const et_listed *a, const et_listed *b)
{
    size_t start = parent_start(a->name);
    if (contents->naming == ET_FIELD_THEN_PART)
        return folder_length(b->name) && !strcmp(leaf_of(a->name), leaf_of(b->name)) &&
               start == parent_start(b->name) && !strncmp(a->name, b->name, start);
    size_t length = folder_length(a->name);
    return length == folder_length(b->name) && !strncmp(a->name, b->name, length);
}

/* Fields such as the tokens may lie in a group above the scores, shared between models. */
static bool is_inherited(const et_contents *contents, const et_listed *value, const et_listed *entry)
{
    size_t length = folder_length(entry->name);
    if (length >= folder_length(value->name) || strncmp(entry->name, value->name, length) != 0)
        return false;
    char path[PATH_SIZE];
    et_format_into(path, sizeof path, "%.*s%s", (int)folder_length(value->name), value->name,
                   leaf_of(entry->name));
    return !find_entry(contents, path) && !et_names_value(leaf_of(entry->name), contents->input->keys);
}

static bool is_offered(const et_contents *contents, const et_listed *entry, bool is_named, bool has_one_part)
{
    if (!contents->parts.count)
        return !entry->is_scalar;
    const et_listed *value = contents->parts.at[0];
    if (entry == value || (is_named && has_one_part))
        return true;
    bool is_label = IS_ONE_OF(leaf_of(entry->name), "doc", "doc_id", "group", "domain");
    if ((entry->is_scalar && !is_label) || (contents->naming == ET_PART_ALONE && !has_one_part))
        return false;
    return are_in_one_part(contents, value, entry) || (has_one_part && is_inherited(contents, value, entry));
}

static bool has_one_part(const et_contents *contents)
{
    for (size_t i = 1; i < contents->parts.count; i++)
        if (contents->naming == ET_PART_ALONE ||
            !are_in_one_part(contents, contents->parts.at[0], contents->parts.at[i]))
            return false;
    return true;
}

typedef struct offer {
    size_t count;
    const et_listed *entries[MOST_PROBED];
    const char *names[MOST_PROBED];
    char buffers[MOST_PROBED][ET_NAME_SIZE];
} offer;

static void make_offer(const et_contents *contents, offer *offered)
{
    bool is_single = has_one_part(contents);
    for (size_t i = 0; i < contents->entries.count && offered->count < MOST_PROBED; i++) {
        const et_listed *entry = &contents->entries.at[i];
        char *buffer = offered->buffers[offered->count];
        const char *name = field_name(contents, entry, buffer);
        bool is_named = name != buffer && name != leaf_of(entry->name);
        if (!is_offered(contents, entry, is_named, is_single))
            continue;
        if (!contents->parts.count && !is_named)
            name = entry->name;
        else if (contents->naming == ET_PART_ALONE && !is_named)
            name = leaf_of(entry->name);
        /* Among a great many arrays, keep the room for those that can matter. */
        bool is_value = contents->parts.count && entry == contents->parts.at[0];
        if (offered->count >= MOST_PROBED / 2 && !is_named && !is_value && et_usual_field(name) == ET_FIELDS)
            continue;
        offered->entries[offered->count] = entry;
        offered->names[offered->count++] = name;
    }
}

/* Scores that were found by their type alone take the sign that the user gives. */
static int name_scores(const et_contents *contents, et_keys *keys, et_error *error)
{
    if (contents->naming != ET_PART_ALONE || !contents->parts.count)
        return 0;
    const char *name = leaf_of(contents->parts.at[0]->name);
    et_field sign = keys->field_given[ET_FIELD_NLL] ? ET_FIELD_NLL : ET_FIELD_LOGPROB;
    et_format_into(keys->field[sign], ET_NAME_SIZE, "%s", name);
    if (keys->field_given[sign] || !*name)
        return 0;
    et_fail(error, "nothing says whether '%s' holds losses or log-probabilities", name);
    return et_remedy(error, "add the key nll or logprob, as in FILE,nll");
}

static void fill_gap(et_contents *contents, et_field field, const et_listed *entry)
{
    if (!contents->fields[field] && !contents->input->keys->field_given[field])
        contents->fields[field] = entry;
}

/* Names that mean a field only among arrays. */
static void adopt(et_contents *contents, const et_listed *entry, const char *name)
{
    if (IS_ONE_OF(name, "labels", "targets"))
        fill_gap(contents, ET_FIELD_TOKEN, entry);
    /* Transformers scores a label of -100 as 0. */
    if (!strcmp(name, "labels"))
        fill_gap(contents, ET_FIELD_LOSS_MASK, entry);
    bool parts_scores = entry->flat_size && entry->flat_size < contents->fields[ET_VALUES]->flat_size;
    if (IS_ONE_OF(name, "doc_lengths", "doc_lens", "seq_lengths", "sequence_lengths") ||
        (parts_scores && IS_ONE_OF(name, "offsets", "doc_offsets", "cu_seqlens")))
        fill_gap(contents, ET_FIELD_LENGTH, entry);
}

/* Floats that would pass for windows of scores. */
static int refuse_lookalike(const char *path, et_error *error)
{
    const char *name = leaf_of(path);
    if (IS_ONE_OF(name, "predictions", "logits")) {
        et_fail(error, "'%s' holds a value for every word of the vocabulary, not a score for each token",
                path);
        return et_remedy(error, "save the log-probability of each target token as logprob");
    }
    if (!IS_ONE_OF(name, "block0_values", "block1_values", "values_block_0", "values_block_1"))
        return 0;
    et_fail(error, "this is a pandas store, which keeps its columns in blocks of its own");
    return et_remedy(error, "save the data frame with to_csv, or pass it to earlytok.convert in Python");
}

static int choose_fields(et_contents *contents, et_info *info, et_error *error)
{
    et_keys keys = *contents->input->keys;
    if (name_scores(contents, &keys, error))
        return -1;
    offer *offered = calloc(1, sizeof *offered);
    if (!offered)
        return et_fail_memory(error);
    make_offer(contents, offered);
    int chosen[ET_FIELDS];
    int value = et_choose_fields(offered->names, offered->count, &keys, chosen, info, error);
    if (value >= 0) {
        chosen[ET_FIELD_LOGPROB] = -1;
        chosen[ET_VALUES] = value;
        for (int field = 0; field < ET_FIELDS; field++)
            contents->fields[field] = chosen[field] < 0 ? NULL : offered->entries[chosen[field]];
        for (size_t i = 0; i < offered->count; i++)
            adopt(contents, offered->entries[i], offered->names[i]);
    }
    free(offered);
    return value < 0 ? -1 : 0;
}

/* Drops the arrays that could have held the scores but lost to a better name. */
static int keep_chosen_parts(et_contents *contents, et_error *error)
{
    const et_listed *value = contents->fields[ET_VALUES];
    char chosen[ET_NAME_SIZE], other[ET_NAME_SIZE];
    const char *name = field_name(contents, value, chosen);
    size_t kept = 0;
    for (size_t i = 0; i < contents->parts.count; i++)
        if (contents->naming == ET_PART_ALONE ||
            !strcmp(name, field_name(contents, contents->parts.at[i], other)))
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
        if (!strchr("0123456789_-. ", name[i]))
            stem[count++] = name[i];
    stem[count] = '\0';
}

static bool lies_among_documents(const char *path)
{
    static const char *const folders[] = {"docs/",    "documents/", "sequences/",
                                          "samples/", "texts/",     "books/"};
    for (size_t i = 0; i < ET_LENGTH(folders); i++)
        if (strcasestr(path, folders[i]))
            return true;
    return false;
}

/* Groups named for models, splits or checkpoints must not be averaged together as if they were documents. */
static int judge_parts(et_contents *contents, et_error *error)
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
    bool are_stretches = is_numbered && IS_ONE_OF(stem, "batch", "block", "chunk", "part", "rank", "shard");
    contents->parts_are_documents = rows ? rows == ET_ROWS_DOCUMENTS : !are_stretches;
    bool look_like_documents =
        is_numbered ? is_listed(stem, documents, ET_LENGTH(documents)) : contents->parts.count >= MANY_PARTS;
    if (rows || are_stretches || strchr(named_scores(contents), '*') ||
        (!is_nested && (look_like_documents || lies_among_documents(first))))
        return 0;
    et_fail(error, "%zu arrays could hold the scores, such as '%s' and '%s'", contents->parts.count, first,
            contents->parts.at[1]->name);
    return et_remedy(error, "choose with nll=PATH or logprob=PATH, where * can stand for each document's "
                            "name, or add rows=documents if each array is a document");
}

int et_contents_choose(et_contents *contents, et_info *info, et_error *error)
{
    if (!contents->entries.count) {
        et_fail(error, "the file holds no arrays");
        return et_remedy(error, "check that the run that wrote it finished");
    }
    qsort(contents->entries.at, contents->entries.count, sizeof(et_listed), compare_entries);
    et_error unreadable = {0};
    et_metadata scalars = {0};
    if (probe(contents, &scalars, &unreadable, error))
        return -1;
    et_metadata_complete(&info->metadata, &scalars);

    if (find_parts(contents, error))
        return -1;
    if (contents->naming == ET_PART_ALONE && unreadable.status &&
        (!contents->parts.count || contents->entries.count == 1)) {
        *error = unreadable;
        return -1;
    }
    if (contents->naming == ET_PART_ALONE && contents->parts.count &&
        (refuse_lookalike(contents->parts.at[0]->name, error) ||
         (contents->parts.count > 1 && judge_parts(contents, error))))
        return -1;
    if (choose_fields(contents, info, error) || keep_chosen_parts(contents, error))
        return -1;
    return contents->parts.count > 1 ? judge_parts(contents, error) : 0;
}

int et_contents_describe(const et_contents *contents, size_t part, et_field field, et_dataset *dataset,
                         et_error *error)
{
    const et_listed *value = contents->parts.at[part], *entry = contents->fields[field];
    if (field == ET_VALUES || !part)
        return describe(contents, field == ET_VALUES ? value : entry, dataset, error);

    bool part_is_first = contents->naming == ET_PART_THEN_FIELD;
    const char *folder = part_is_first ? value->name : entry->name;
    char path[PATH_SIZE];
    et_format_into(path, sizeof path, "%.*s%s", (int)folder_length(folder), folder,
                   leaf_of(part_is_first ? entry->name : value->name));
    const et_listed *found = find_entry(contents, path);
    if (found)
        return describe(contents, found, dataset, error);
    et_fail(error, "there is '%s' but no '%s', so the file is incomplete", entry->name, path);
    return et_remedy(error, "write the same arrays for every document");
}

const char *et_contents_part_name(const et_contents *contents, size_t part, size_t *length)
{
    const char *name = contents->parts.at[part]->name, *end = name + strlen(name);
    if (contents->naming == ET_PART_THEN_FIELD && folder_length(name))
        end = leaf_of(name) - 1;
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

void et_contents_free(et_contents *contents)
{
    if (contents->state && contents->container->close)
        contents->container->close(contents->state);
    free(contents->state);
    for (size_t i = 0; i < contents->entries.count; i++)
        free(contents->entries.at[i].name);
    free(contents->entries.at);
    free(contents->parts.at);
}
