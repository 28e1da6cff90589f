#include "formats/arrays/contents.h"

#include "base/text.h"
#include "formats/arrays/parts.h"
#include "scores/choice.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

int et_contents_note(et_contents *contents, const char *key, const char *value, et_error *error)
{
    et_unit unit = et_stated_unit(key, value);
    if (!unit)
        return et_metadata_set(&contents->metadata, key, value, error);
    contents->unit = unit;
    return 0;
}

/* np.savez has no attributes, so people save metadata as scalars. */
static int take_scalar(et_contents *contents, et_dataset *dataset, et_error *error)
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
            status = et_contents_note(contents, dataset->name,
                                      slice.type == ET_STRING ? et_slice_text(&slice, 0) : digits, error);
    }
    et_slice_free(&slice);
    et_workspace_free(&work);
    return status ? -1 : 0;
}

/* An array that cannot be read matters only if it is needed, so the first such reason is just kept. */
static int probe(et_contents *contents, et_error *unreadable, et_error *error)
{
    bool takes_bfloat16 = contents->input->keys->dtype == ET_DTYPE_BFLOAT16;
    int status = 0;
    for (size_t i = 0; !status && i < ET_MIN(contents->entries.count, ET_MOST_PROBED); i++) {
        et_listed *entry = &contents->entries.at[i];
        et_dataset dataset;
        et_error reason;
        if (!et_describe_entry(contents, entry, &dataset, &reason)) {
            entry->is_scalar = dataset.rank == 0;
            entry->flat_size = dataset.rank == 1 && !dataset.is_ragged ? dataset.rows : 0;
            entry->is_float = et_is_float(dataset.type) || (takes_bfloat16 && dataset.item_size == 2);
            if (entry->is_scalar && !dataset.is_ragged && !et_folder_length(entry->name))
                status = take_scalar(contents, &dataset, error);
        } else if (!unreadable->status) {
            *unreadable = reason;
        }
        et_dataset_close(&dataset);
    }
    return status;
}

/* Fields such as the tokens may lie in a group above the scores, shared between models. */
static bool is_inherited(const et_contents *contents, const et_listed *value, const et_listed *entry)
{
    size_t length = et_folder_length(entry->name);
    if (length >= et_folder_length(value->name) || strncmp(entry->name, value->name, length) != 0)
        return false;
    char path[PATH_MAX];
    et_format_into(path, sizeof path, "%.*s%s", (int)et_folder_length(value->name), value->name,
                   et_leaf_of(entry->name));
    return !et_find_entry(contents, path) && !et_names_value(et_leaf_of(entry->name), contents->input->keys);
}

static bool is_offered(const et_contents *contents, const et_listed *entry, bool is_named, bool has_one_part)
{
    if (!contents->parts.count)
        return !entry->is_scalar;
    const et_listed *value = contents->parts.at[0];
    if (entry == value || (is_named && has_one_part))
        return true;
    bool is_label = ET_IS_ONE_OF(et_leaf_of(entry->name), "doc", "doc_id", "group", "domain");
    if ((entry->is_scalar && !is_label) || (contents->naming == ET_PART_ALONE && !has_one_part))
        return false;
    return et_are_in_one_part(contents, value, entry) ||
           (has_one_part && is_inherited(contents, value, entry));
}

static bool has_one_part(const et_contents *contents)
{
    for (size_t i = 1; i < contents->parts.count; i++)
        if (contents->naming == ET_PART_ALONE ||
            !et_are_in_one_part(contents, contents->parts.at[0], contents->parts.at[i]))
            return false;
    return true;
}

typedef struct offer {
    size_t count;
    const et_listed *entries[ET_MOST_PROBED];
    const char *names[ET_MOST_PROBED];
    char buffers[ET_MOST_PROBED][ET_NAME_SIZE];
} offer;

static void make_offer(const et_contents *contents, offer *offered)
{
    bool is_single = has_one_part(contents);
    for (size_t i = 0; i < contents->entries.count && offered->count < ET_MOST_PROBED; i++) {
        const et_listed *entry = &contents->entries.at[i];
        char *buffer = offered->buffers[offered->count];
        const char *name = et_entry_field_name(contents, entry, buffer);
        bool is_named = name != buffer && name != et_leaf_of(entry->name);
        if (!is_offered(contents, entry, is_named, is_single))
            continue;
        if (!contents->parts.count && !is_named)
            name = entry->name;
        else if (contents->naming == ET_PART_ALONE && !is_named)
            name = et_leaf_of(entry->name);
        /* Among a great many arrays, keep the room for those that can matter. */
        bool is_value = contents->parts.count && entry == contents->parts.at[0];
        if (offered->count >= ET_MOST_PROBED / 2 && !is_named && !is_value &&
            et_usual_field(name) == ET_FIELDS)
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
    const char *name = et_leaf_of(contents->parts.at[0]->name);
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
    if (ET_IS_ONE_OF(name, "labels", "targets"))
        fill_gap(contents, ET_FIELD_TOKEN, entry);
    /* Transformers scores a label of -100 as 0. */
    if (!strcmp(name, "labels"))
        fill_gap(contents, ET_FIELD_LOSS_MASK, entry);
    bool parts_scores = entry->flat_size && entry->flat_size < contents->fields[ET_VALUES]->flat_size;
    if (ET_IS_ONE_OF(name, "doc_lengths", "doc_lens", "seq_lengths", "sequence_lengths") ||
        (parts_scores && ET_IS_ONE_OF(name, "offsets", "doc_offsets", "cu_seqlens")))
        fill_gap(contents, ET_FIELD_LENGTH, entry);
}

/* Floats that would pass for windows of scores. */
static int refuse_lookalike(const char *path, et_error *error)
{
    const char *name = et_leaf_of(path);
    if (ET_IS_ONE_OF(name, "predictions", "logits")) {
        et_fail(error, "'%s' holds a value for every word of the vocabulary, not a score for each token",
                path);
        return et_remedy(error, "save the log-probability of each target token as logprob");
    }
    if (!ET_IS_ONE_OF(name, "block0_values", "block1_values", "values_block_0", "values_block_1"))
        return 0;
    et_fail(error, "this is a pandas store, which keeps its columns in blocks of its own");
    return et_remedy(error, "save the data frame with to_csv, or pass it to earlytok.convert in Python");
}

static int choose_fields(et_contents *contents, et_info *info, et_error *error)
{
    et_keys keys = *contents->input->keys;
    keys.unit = keys.unit ? keys.unit : contents->unit;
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

int et_contents_choose(et_contents *contents, et_info *info, et_error *error)
{
    if (!contents->entries.count) {
        et_fail(error, "the file holds no arrays");
        return et_remedy(error, "check that the run that wrote it finished");
    }
    et_sort_entries(contents);
    et_error unreadable = {0};
    if (probe(contents, &unreadable, error))
        return -1;
    info->metadata = contents->metadata;

    if (et_find_parts(contents, error))
        return -1;
    if (contents->naming == ET_PART_ALONE && unreadable.status &&
        (!contents->parts.count || contents->entries.count == 1)) {
        *error = unreadable;
        return -1;
    }
    if (contents->naming == ET_PART_ALONE && contents->parts.count &&
        (refuse_lookalike(contents->parts.at[0]->name, error) || et_judge_parts(contents, error)))
        return -1;
    if (choose_fields(contents, info, error) || et_keep_chosen_parts(contents, error))
        return -1;
    return et_judge_parts(contents, error);
}

int et_contents_describe(const et_contents *contents, size_t part, et_field field, et_dataset *dataset,
                         et_error *error)
{
    const et_listed *value = contents->parts.at[part], *entry = contents->fields[field];
    if (field == ET_VALUES || !part)
        return et_describe_entry(contents, field == ET_VALUES ? value : entry, dataset, error);

    bool part_is_first = contents->naming == ET_PART_THEN_FIELD;
    const char *folder = part_is_first ? value->name : entry->name;
    char path[PATH_MAX];
    et_format_into(path, sizeof path, "%.*s%s", (int)et_folder_length(folder), folder,
                   et_leaf_of(part_is_first ? entry->name : value->name));
    const et_listed *found = et_find_entry(contents, path);
    if (found)
        return et_describe_entry(contents, found, dataset, error);
    et_fail(error, "there is '%s' but no '%s', so the file is incomplete", entry->name, path);
    return et_remedy(error, "write the same arrays for every document");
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
