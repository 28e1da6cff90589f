/* The datasets of one part of a file, and how their shapes fit together. */
#ifndef ET_FORMATS_ARRAYS_SET_H
#define ET_FORMATS_ARRAYS_SET_H

#include "formats/arrays/contents.h"

typedef enum et_span {
    ET_UNUSED,
    ET_PER_SET,
    ET_PER_ROW,
    ET_PER_CELL,
    ET_PER_TOKEN /* one more than the cells of each row: cell j predicts token j + 1 from token j */
} et_span;

/* A one-dimensional table is one long row here, and so is a document that has arrays of its own. */
typedef struct et_array_set {
    const et_input *input;
    et_dataset data[ET_FIELDS];
    et_span span[ET_FIELDS];
    bool is_document;
    const char *doc_name; /* its id, if the arrays' paths give one */
    size_t doc_name_length;

    et_layout layout;
    uint64_t rows;
    uint64_t width;       /* of the longest row; 0 for ragged lists */
    bool is_flat;         /* the rows lie end to end, and the length field parts them */
    int length_excess;    /* 1 if lengths count tokens, not scores */
    bool has_offsets;     /* the length field holds where each row starts, and the end */
    bool has_inputs;      /* some field, wanted or not, has an item a token */
    bool has_stride;      /* the metadata gives a stride other than the width */
    bool mask_is_labels;  /* the loss mask is token ids, with -100 for unscored */
    bool mask_is_padding; /* the bare mask is an attention mask */

    /* Window layout; see et_window_survey. */
    int shift;             /* 1 if each row's first cell is context 0 */
    int first_position_id; /* of a document's first cell */
} et_array_set;

/* Opens the fields that decoding needs. With info, also corrects what that says of the fields. The set must
 * start zeroed, and be closed even after a failure. */
int et_set_open(et_array_set *set, const et_contents *contents, size_t part, et_info *info, et_error *error);
void et_set_close(et_array_set *set);

/* Reads the lengths of some rows, as numbers of cells. */
int et_set_lengths(const et_array_set *set, uint64_t first, size_t count, et_integers *lengths,
                   et_slice *slice, et_workspace *work, et_error *error);

/* For a row whose left only the bare mask hides. */
int et_set_refuse_bare_mask(const et_array_set *set, et_error *error);

static inline bool et_set_has_cells(const et_array_set *set, et_field field)
{
    return set->span[field] >= ET_PER_CELL;
}

/* Whether a row can hold several documents. */
static inline bool et_set_is_packed(const et_array_set *set)
{
    return set->layout == ET_LAYOUT_WINDOW &&
           (et_set_has_cells(set, ET_FIELD_DOC) || et_set_has_cells(set, ET_FIELD_POSITION_IDS));
}

#endif
