#include "formats/arrays/set.h"

#include "base/text.h"

#include <stdlib.h>
#include <string.h>

enum { ROWS_AT_A_TIME = 1 << 14 };

static unsigned want_of(et_field field)
{
    switch (field) {
    case ET_FIELD_TOKEN:
        return ET_FIELD_BIT(ET_FIELD_TOKEN) | ET_FIELD_BIT(ET_FIELD_TOKEN_TEXT);
    case ET_FIELD_BYTES:
        return ET_FIELD_BIT(ET_FIELD_BYTES);
    case ET_FIELD_DOMAIN:
        return ET_FIELD_BIT(ET_FIELD_DOMAIN);
    default:
        return 0;
    }
}

static bool is_named_labels(const et_dataset *dataset)
{
    const char *slash = strrchr(dataset->name, '/');
    return !strcmp(slash ? slash + 1 : dataset->name, "labels") || !strncmp(dataset->name, "labels/", 7);
}

static uint64_t item_count(const et_dataset *dataset)
{
    return dataset->rows * dataset->width;
}

static const char *shape_of(const et_dataset *dataset, char text[64])
{
    unsigned long long rows = dataset->rows, width = dataset->width;
    et_format_into(text, 64,
                   dataset->is_ragged   ? "[%llu, ragged]"
                   : dataset->rank == 2 ? "[%llu, %llu]"
                                        : "[%llu]",
                   rows, width);
    return text;
}

static int check_values(et_dataset *values, et_error *error)
{
    if (values->type == ET_UINT16 || values->type == ET_INT16)
        return et_dataset_take_as_bfloat16(values, error);
    if (values->type != ET_STRING && values->rank)
        return 0;
    et_fail(error, "'%s' holds %s, not a score for each token", values->name,
            values->rank ? "text" : "a single value");
    return et_remedy(error, "save the per-token scores as floats, and name them with nll= or logprob=");
}

static int read_integers(const et_dataset *dataset, uint64_t first, size_t count, et_integers *out,
                         et_slice *slice, et_workspace *work, et_error *error)
{
    if (!et_reserve(out, count))
        return et_fail_memory(error);
    if (et_dataset_read(dataset, first, count, slice, work, error))
        return -1;
    et_slice_integers(slice, 0, count, out->at);
    out->count = count;
    return 0;
}

int et_set_lengths(const et_array_set *set, uint64_t first, size_t count, et_integers *lengths,
                   et_slice *slice, et_workspace *work, et_error *error)
{
    if (read_integers(&set->data[ET_FIELD_LENGTH], first, count + set->has_offsets, lengths, slice, work,
                      error))
        return -1;
    lengths->count = count;
    for (size_t i = 0; i < count; i++) {
        int64_t length = set->has_offsets ? lengths->at[i + 1] - lengths->at[i] : lengths->at[i];
        lengths->at[i] = ET_MAX(length - set->length_excess, 0);
    }
    return 0;
}

typedef struct length_totals {
    uint64_t sum, most, least;
    uint64_t last, widest_step; /* if they are offsets */
    bool could_be_offsets;
} length_totals;

static int add_lengths(const et_dataset *dataset, const et_integers *lengths, uint64_t first,
                       length_totals *totals, et_error *error)
{
    for (size_t i = 0; i < lengths->count; i++) {
        if (lengths->at[i] < 0) {
            et_fail(error, "item %llu of '%s' is not a length", (unsigned long long)first + i, dataset->name);
            return et_remedy(error, "save whole numbers of 0 or more, or name the lengths with length=");
        }
        uint64_t length = (uint64_t)lengths->at[i];
        totals->could_be_offsets &= first + i ? length >= totals->last : !length;
        totals->widest_step = ET_MAX(totals->widest_step, length - totals->last);
        totals->last = length;
        if (__builtin_add_overflow(totals->sum, length, &totals->sum))
            totals->sum = UINT64_MAX;
        totals->most = ET_MAX(totals->most, length);
        totals->least = ET_MIN(totals->least, length);
    }
    return 0;
}

/* Of the items of a dataset of lengths, or of the rows of a ragged one. */
static int total_lengths(const et_dataset *dataset, length_totals *totals, et_error *error)
{
    *totals = (length_totals){.least = UINT64_MAX, .could_be_offsets = dataset->rows > 1};
    et_slice slice = {0};
    et_workspace work = {0};
    et_integers lengths = {0};
    size_t step = dataset->is_ragged ? 16 : ROWS_AT_A_TIME;
    int status = 0;
    for (uint64_t first = 0; !status && first < dataset->rows; first += step) {
        size_t count = ET_MIN(step, dataset->rows - first);
        status = dataset->is_ragged ? et_dataset_read(dataset, first, count, &slice, &work, error)
                                    : read_integers(dataset, first, count, &lengths, &slice, &work, error);
        if (!status)
            status =
                add_lengths(dataset, dataset->is_ragged ? &slice.lengths : &lengths, first, totals, error);
    }
    free(lengths.at);
    et_slice_free(&slice);
    et_workspace_free(&work);
    return status;
}

static int part_flat_values(et_array_set *set, et_error *error)
{
    const et_dataset *values = &set->data[ET_VALUES], *lengths = &set->data[ET_FIELD_LENGTH];
    length_totals totals;
    if (total_lengths(lengths, &totals, error))
        return -1;
    /* A table may have a column of some other length, such as each token's. */
    if (lengths->rows == values->rows && totals.sum != values->rows && !totals.could_be_offsets &&
        !set->input->keys->field_given[ET_FIELD_LENGTH]) {
        et_dataset_close(&set->data[ET_FIELD_LENGTH]);
        return 0;
    }
    set->is_flat = true;
    set->has_offsets = totals.could_be_offsets && totals.last == values->rows;
    set->rows = lengths->rows - set->has_offsets;
    set->length_excess = !set->has_offsets && totals.least && totals.sum == values->rows + set->rows;
    set->width = set->has_offsets ? totals.widest_step : totals.most - (uint64_t)set->length_excess;
    if (set->has_offsets || set->length_excess || totals.sum == values->rows)
        return 0;
    et_fail(error, "'%s' adds up to %llu, but '%s' holds %llu scores", lengths->name,
            (unsigned long long)totals.sum, values->name, (unsigned long long)values->rows);
    return et_remedy(error,
                     "save the number of scores in each document; if they are right, the file is incomplete");
}

static int check_row_lengths(et_array_set *set, et_error *error)
{
    const et_dataset *lengths = &set->data[ET_FIELD_LENGTH];
    length_totals totals;
    if (total_lengths(lengths, &totals, error))
        return -1;
    set->length_excess = totals.most == set->width + 1;
    if (totals.most <= set->width + 1)
        return 0;
    et_fail(error, "'%s' holds %llu, but a row has %llu cells", lengths->name,
            (unsigned long long)totals.most, (unsigned long long)set->width);
    return et_remedy(error,
                     "save the number of scores in each row, or rename the array if it is something else");
}

static int find_layout(et_array_set *set, et_error *error)
{
    const et_dataset *values = &set->data[ET_VALUES], *lengths = &set->data[ET_FIELD_LENGTH];
    const et_dataset *starts = &set->data[ET_FIELD_START];
    set->rows = values->rows;
    set->width = values->width;
    if (values->is_ragged) {
        length_totals totals = {0};
        if (starts->name && total_lengths(values, &totals, error))
            return -1;
        set->width = totals.most;
    } else if (values->width != 1 || (values->rank == 2 && (starts->name || values->rows == 1))) {
        set->layout = ET_LAYOUT_WINDOW;
        return 0;
    } else if (lengths->name && lengths->width == 1 && !lengths->is_ragged && part_flat_values(set, error)) {
        return -1;
    } else if (!set->is_flat) {
        set->rows = 1;
        set->width = values->rows;
        set->layout = set->is_document ? ET_LAYOUT_LIST : ET_LAYOUT_TABLE;
        return 0;
    }
    set->layout = starts->name ? ET_LAYOUT_WINDOW : ET_LAYOUT_LIST;
    return 0;
}

static bool may_be_per_row(et_field field)
{
    return field == ET_FIELD_DOC || field == ET_FIELD_DOMAIN || field == ET_FIELD_START ||
           field == ET_FIELD_LENGTH;
}

static et_span find_span(const et_array_set *set, et_field field)
{
    const et_dataset *values = &set->data[ET_VALUES], *dataset = &set->data[field];
    if (field == ET_FIELD_LENGTH && set->is_flat)
        return ET_PER_ROW;
    if (!dataset->rank && (field == ET_FIELD_DOC || field == ET_FIELD_DOMAIN) && !dataset->is_ragged)
        return ET_PER_SET;
    if (may_be_per_row(field) && !dataset->is_ragged && dataset->width == 1 && dataset->rows == set->rows)
        return ET_PER_ROW;
    if (field == ET_FIELD_START || field == ET_FIELD_LENGTH || dataset->is_ragged != values->is_ragged)
        return ET_UNUSED;
    if (dataset->width != 1 && (dataset->rows != values->rows || values->width == 1))
        return ET_UNUSED;
    if (item_count(dataset) == item_count(values))
        return ET_PER_CELL;
    return !values->is_ragged && item_count(dataset) == item_count(values) + set->rows ? ET_PER_TOKEN
                                                                                       : ET_UNUSED;
}

/* Whether the scores mean the same without the field, so that a namesake of the wrong shape is passed over.
 */
static bool is_dispensable(const et_array_set *set, et_field field)
{
    if (set->input->keys->field_given[field])
        return false;
    return want_of(field) || (field == ET_FIELD_LOSS_MASK && set->mask_is_labels) ||
           (field == ET_FIELD_START && set->layout != ET_LAYOUT_WINDOW) ||
           (field == ET_FIELD_LENGTH && set->data[ET_VALUES].is_ragged);
}

static int fit_field(et_array_set *set, et_field field, et_error *error)
{
    const et_dataset *values = &set->data[ET_VALUES], *dataset = &set->data[field];
    bool takes_text = field == ET_FIELD_DOC || field == ET_FIELD_DOMAIN || field == ET_FIELD_TOKEN;
    bool is_bad_text = dataset->type == ET_STRING && !takes_text;
    set->span[field] = is_bad_text ? ET_UNUSED : find_span(set, field);
    set->has_inputs |= set->span[field] == ET_PER_TOKEN;
    if (set->span[field] || is_dispensable(set, field))
        return 0;
    char shape[64], value_shape[64];
    if (is_bad_text)
        et_fail(error, "'%s' holds text, but the field %s is a number", dataset->name, et_field_name(field));
    else
        et_fail(error, "'%s' has the shape %s, which does not fit the shape %s of '%s'", dataset->name,
                shape_of(dataset, shape), shape_of(values, value_shape), values->name);
    return et_remedy(error, "save an item for each %s, or name the right array with %s=",
                     may_be_per_row(field) && set->rows > 1 ? "row" : "score", et_field_name(field));
}

static int describe_fields(et_array_set *set, const et_contents *contents, size_t part, et_error *error)
{
    for (int field = 0; field < ET_FIELDS; field++) {
        bool is_wanted = !want_of(field) || want_of(field) & set->input->wants;
        /* Even unwanted tokens tell, by their shape, how the columns of a window count. */
        if (!contents->fields[field] || (part && !is_wanted && set->data[ET_VALUES].rank < 2))
            continue;
        if (et_contents_describe(contents, part, field, &set->data[field], error)) {
            if (!is_dispensable(set, field) || error->status != ET_ERROR_INPUT)
                return -1;
            et_dataset_close(&set->data[field]);
        }
    }
    return 0;
}

static void correct_info(const et_array_set *set, et_info *info)
{
    for (int field = ET_FIELD_DOC; field < ET_FIELDS; field++) {
        info->has[field] = set->span[field] != ET_UNUSED;
        et_format_into(info->source[field], ET_NAME_SIZE, "%s",
                       info->has[field] ? set->data[field].name : "");
    }
    if (set->doc_name && !info->has[ET_FIELD_DOC]) {
        info->has[ET_FIELD_DOC] = true;
        et_format_into(info->source[ET_FIELD_DOC], ET_NAME_SIZE, "the arrays' paths");
    }
    info->has_token_text = info->has[ET_FIELD_TOKEN] && set->data[ET_FIELD_TOKEN].type == ET_STRING;
}

int et_set_open(et_array_set *set, const et_contents *contents, size_t part, et_info *info, et_error *error)
{
    set->input = contents->input;
    set->is_document = contents->parts_are_documents;
    if (set->is_document && contents->parts_have_ids)
        set->doc_name = et_contents_part_name(contents, part, &set->doc_name_length);
    if (describe_fields(set, contents, part, error) || check_values(&set->data[ET_VALUES], error))
        return -1;
    set->mask_is_labels =
        set->data[ET_FIELD_LOSS_MASK].name && is_named_labels(&set->data[ET_FIELD_LOSS_MASK]);

    bool hides_cells = false;
    for (et_field field = ET_FIELD_LENGTH; field <= ET_FIELD_MASK; field++)
        hides_cells |= set->data[field].name != NULL;
    for (int field = 0; field < ET_FIELDS; field++) {
        set->data[field].may_have_holes |= hides_cells || field != ET_VALUES;
        if (et_dataset_start(&set->data[field], error))
            return -1;
    }
    if (find_layout(set, error))
        return -1;
    for (int field = ET_FIELD_DOC; field < ET_FIELDS; field++)
        if (set->data[field].name && fit_field(set, field, error))
            return -1;
    if (set->span[ET_FIELD_LENGTH] && !set->is_flat && !set->data[ET_VALUES].is_ragged &&
        check_row_lengths(set, error))
        return -1;
    set->mask_is_padding = set->input->keys->left == ET_LEFT_PADDING && !set->span[ET_FIELD_ATTENTION_MASK];

    if (info)
        correct_info(set, info);
    for (int field = 0; field < ET_FIELDS; field++)
        if (want_of(field) && !(want_of(field) & set->input->wants))
            set->span[field] = ET_UNUSED;
    return 0;
}

int et_set_refuse_bare_mask(const et_array_set *set, et_error *error)
{
    et_fail(error, "'%s' hides the left of the row, which could be padding or context",
            set->data[ET_FIELD_MASK].name);
    return et_remedy(error,
                     "add left=padding if the model did not see those tokens, or left=context if it did");
}

void et_set_close(et_array_set *set)
{
    for (int field = 0; field < ET_FIELDS; field++)
        et_dataset_close(&set->data[field]);
}
