/* What was understood of a file on opening it. */
#ifndef ET_SCORES_INFO_H
#define ET_SCORES_INFO_H

#include "scores/keys.h"
#include "scores/producers.h"

typedef enum et_layout { ET_LAYOUT_TABLE, ET_LAYOUT_WINDOW, ET_LAYOUT_LIST } et_layout;
typedef enum et_fingerprints { ET_NO_FINGERPRINTS, ET_FINGERPRINT_IDS, ET_FINGERPRINT_TEXT } et_fingerprints;

/* How the cells of one file are to be read. */
typedef struct et_cell_rules {
    bool rows_are_cells; /* else each list has a row */
    bool is_matrix;      /* its rows all have one width, and may be padded */
    bool is_open_ended;  /* see et_offer */
    bool has_inputs;     /* some field, wanted or not, has an item for the first input too */
    bool is_packed;      /* a window's row may hold several documents */
    bool places_by_row;  /* the first of those lies at the row's own start, as when windows overlap */
    bool watches_pads;   /* its tokens are always read, since they may show padding; see scan/padding.h */
    et_field leading_measure; /* one whose column is the lead itself, and has no slot of its own; or 0 */

    /* From a look at the first rows; see scores/preview.h. */
    bool keeps_first_input; /* a window's first real cell is context 0 */
    int first_position_id;  /* of a document's first cell */
    int length_excess;      /* 1 if the lengths of rows count tokens, not scores */

    /* A fairseq log's blocks see up to `overlap` earlier tokens, and perhaps a BOS. The earlier tokens are
     * cut down so that the whole fits in most_inputs. */
    bool has_blocks, adds_bos;
    int64_t overlap, most_inputs;
} et_cell_rules;

/* It starts zeroed. */
typedef struct et_info {
    const char *format; /* as `check` prints it: "CSV", "vLLM responses" */
    et_layout layout;
    double scale;                         /* from the file's values to loss in nats */
    bool has[ET_FIELDS];                  /* the fields that the file states, wanted or not */
    char source[ET_FIELDS][ET_NAME_SIZE]; /* the column, dataset or path that each comes from */
    et_metadata metadata;
    et_cell_rules rules;

    int64_t width;        /* window layout: cells a row, which is the default stride; 0 if not known */
    int64_t most_context; /* window layout: the context of a row's last cell, likewise */
    bool gives_context;   /* the file states or implies it */
    bool is_response;     /* a server's response: context is pos unless window= is given; no padding */
    bool zeros_are_real;  /* they were judged before the file was written */
    bool has_token_text;  /* tokens are text, not ids */
    bool seeks_slowly;    /* going back in it means reading from the start again */
    size_t cache_size, shared_size, block_size; /* see et_offer */
    et_fingerprints fingerprints; /* the documents have no ids, and their labels are hashes of their tokens */
    /* The tool whose positions the file states, with its contexts if it gives those. protocol= is then not
     * applied again. */
    et_preset preset;
    const et_producer *producer; /* of the responses */
    uint64_t
        copies; /* if above 1, so many responses in a row hold each prompt, and their labels are its hash */
    bool notes_guesses; /* the counted note is of guesses, and cannot count responses left out */

    const char *row_word;            /* "line" or "row" */
    uint64_t rows_before;            /* lines before the first piece, such as a title and the header */
    const char *context_remedy;      /* how to supply context, if not with window= */
    const char *note;                /* a sentence that holds for any file of this kind */
    char counted_note[ET_NAME_SIZE]; /* ends a sentence that starts with the number in et_batch.noted */
} et_info;

static inline bool et_labels_by_tokens(const et_info *info)
{
    return info->fingerprints || info->copies > 1;
}

#endif
