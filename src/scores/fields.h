/* The fields: everything that a file can say about a score. Each is one row of the table in fields.c, and its
 * key, its column in a batch and the way it is read all follow from that row. */
#ifndef ET_SCORES_FIELDS_H
#define ET_SCORES_FIELDS_H

#include "formats/chunk.h"

#include <earlytok/dump.h>

typedef enum et_field {
    ET_FIELD_NLL,
    ET_FIELD_LOGPROB,
    ET_FIELD_DOC,
    ET_FIELD_POS,
    ET_FIELD_CONTEXT,
    ET_FIELD_TOKEN,
    ET_FIELD_BYTES,
    ET_FIELD_DOMAIN,
    ET_FIELD_START,
    ET_FIELD_LENGTH,
    ET_FIELD_LOSS_MASK,
    ET_FIELD_ATTENTION_MASK,
    ET_FIELD_MASK,
    ET_FIELD_POSITION_IDS,
    ET_FIELD_LABELS,
    ET_FIELD_COUNT,
    ET_FIELD_KL,
    ET_FIELD_AGREE,
    ET_FIELD_ENTROPY,
    ET_FIELD_CORRECT,
    ET_FIELD_ANY_MEASURE,
    ET_FIELD_SPELLING,
    ET_FIELD_TOKEN_TEXT,
    ET_FIELDS
} et_field;

/* A set of fields, such as those that an analysis wants. */
typedef unsigned et_field_set;

#define ET_FIELD_BIT(field) (1U << (field))

static inline bool et_has_field(et_field_set fields, et_field field)
{
    return fields & ET_FIELD_BIT(field);
}

/* What a field holds. The comments say how a batch carries it. */
typedef enum et_field_type {
    ET_HOLDS_REAL,  /* a double, or NaN for none */
    ET_HOLDS_WHOLE, /* a uint32_t, or ET_MISSING */
    ET_HOLDS_TOKEN, /* a uint32_t from et_token_code, or ET_MISSING */
    ET_HOLDS_TEXT,  /* a uint32_t offset into the batch's text, or ET_MISSING */
    ET_HOLDS_NAME,  /* a whole number or text, which strips refer to */
    ET_HOLDS_FLAG   /* 0 or 1 */
} et_field_type;

#define ET_MISSING UINT32_MAX

typedef enum et_field_role {
    ET_ROLE_SCORE,
    ET_ROLE_PLACE, /* says which token was scored, and with what context */
    ET_ROLE_MASK,  /* says which cells are not scores */
    ET_ROLE_DETAIL /* changes no score, and so is read only when it is wanted */
} et_field_role;

typedef struct et_field_row {
    et_key_help key; /* has no argument if no key names the field, and no name if no message does */
    /* Lower case and without separators. Where a file has several of these, the earliest wins. */
    const char *spellings;
    et_field_type type;
    et_field_role role;
    bool is_carried;  /* a batch has a column of it, with an item for each score */
    bool is_per_list; /* it has an item for each row or list, and not for each cell */
} et_field_row;

extern const et_field_row et_fields[ET_FIELDS];

static inline const char *et_field_name(et_field field)
{
    return et_fields[field].key.name;
}

static inline bool et_has_key(et_field field)
{
    return et_fields[field].key.argument;
}

/* The bytes that an item of a carried field takes. */
static inline size_t et_carried_size(et_field field)
{
    return et_fields[field].type == ET_HOLDS_REAL ? sizeof(double) : sizeof(uint32_t);
}

/* The et_extent bits that a field's column may have. */
unsigned et_field_extents(et_field field);

/* Whether a column that has the field's name, but not its shape or type, is simply something else. */
bool et_is_dispensable(et_field field);

et_field_set et_carried_fields(void);
et_field_set et_fields_in_role(et_field_role role);

#endif
