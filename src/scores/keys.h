/* What the user says about a dump (its keys), and the run metadata that a file may hold too. */
#ifndef ET_SCORES_KEYS_H
#define ET_SCORES_KEYS_H

#include "formats/format.h"
#include "scores/fields.h"
#include "scores/protocol.h"
#include "scores/slopes.h"

/* In each choice, 0 means that the key was not given. */
typedef enum { ET_UNIT_NATS = 1, ET_UNIT_BITS, ET_UNIT_LOG10 } et_unit;
typedef enum { ET_ROWS_DOCUMENTS = 1, ET_ROWS_STREAM } et_rows;
typedef enum { ET_LEFT_PADDING = 1, ET_LEFT_CONTEXT } et_left;
typedef enum { ET_ZEROS_KEEP = 1, ET_ZEROS_PADDING } et_zeros;
typedef enum { ET_INVALID_STOP = 1, ET_INVALID_SKIP, ET_INVALID_KEEP } et_invalid;
typedef enum { ET_IDS_GLOBAL = 1, ET_IDS_PER_SHARD, ET_IDS_RESTART, ET_IDS_CONTINUE } et_ids;
typedef enum { ET_LINKS_REFUSE = 1, ET_LINKS_FOLLOW } et_links;
typedef enum { ET_PREFIXES_YES = 1, ET_PREFIXES_NO } et_prefixes;
typedef enum { ET_ALIGN_CHECK = 1, ET_ALIGN_TRUST } et_align;
typedef enum { ET_DTYPE_BFLOAT16 = 1 } et_dtype;
typedef enum { ET_SCORED_TEXT = 1, ET_SCORED_GENERATED } et_scored;

/* Text is empty and numbers are 0 where unknown. */
typedef struct et_metadata {
    char model[ET_NAME_SIZE], position_method[ET_NAME_SIZE], tokenizer[ET_NAME_SIZE];
    char seed[ET_NAME_SIZE], step[ET_NAME_SIZE], precision[ET_NAME_SIZE];
    char reference[ET_NAME_SIZE]; /* the model that kl and agree are against */
    int64_t train_length, heads, shards, window, stride;
    et_prefixes prefixes;
    et_scored scored;
    et_recorded_slopes slopes;
} et_metadata;

typedef struct et_keys {
    /* Whether a field's key was given, and the column, dataset or JSON path that it names, if any. */
    bool field_given[ET_FIELDS];
    char field[ET_FIELDS][ET_NAME_SIZE];
    /* In a dump with no losses, the measure that leads in their place; else 0. See scores/measure.h. */
    et_field stand_in;

    char name[ET_NAME_SIZE];
    et_metadata metadata;
    et_preset preset;
    int64_t overlap;              /* -1 if not given */
    int64_t strided_window;       /* chunk=; 0 if not given */
    int64_t shift;                /* added to every pos when dumps are paired */
    int64_t at_window, at_stride; /* 0 if no protocol is selected */
    bool at_all;
    bool has_pad;
    int64_t pad; /* the code of the token that pads rows, or ET_NO_PAD */

    et_unit unit;
    et_rows rows;
    et_left left;
    et_zeros zeros;
    et_invalid invalid;
    et_ids ids;
    et_links links;
    et_align align;
    et_dtype dtype;

    uint64_t given; /* a bit for each of the other keys */
} et_keys;

/* Whether one id may stand for several documents. */
static inline bool et_reuses_ids(const et_keys *keys)
{
    return keys->ids == ET_IDS_PER_SHARD || keys->ids == ET_IDS_RESTART;
}

#define ET_NO_PAD (-1)
#define ET_NO_KEYS ((et_keys){.overlap = -1})

static inline bool et_names_pad(const et_keys *keys)
{
    return keys->has_pad && keys->pad != ET_NO_PAD;
}

/* value may be NULL. Letter case is ignored, and '-' in a key reads as '_'. */
int et_keys_set(et_keys *keys, const char *name, const char *value, et_error *error);
bool et_keys_given(const et_keys *keys, const char *name);

/* The column that nll= or logprob= names, or "". */
static inline const char *et_named_scores(const et_keys *keys)
{
    if (keys->stand_in)
        return keys->field[keys->stand_in];
    return keys->field[*keys->field[ET_FIELD_NLL] ? ET_FIELD_NLL : ET_FIELD_LOGPROB];
}

/* The unit of the scores, if this attribute of a file states it; else 0. */
et_unit et_stated_unit(const char *name, const char *text);

/* Takes an attribute of a file, as text. Those that are not run metadata are ignored. */
int et_metadata_set(et_metadata *metadata, const char *name, const char *value, et_error *error);

/* Fills what metadata lacks from fallback. */
void et_metadata_complete(et_metadata *metadata, const et_metadata *fallback);

#endif
