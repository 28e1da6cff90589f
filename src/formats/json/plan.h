/* How to read a file: the path to each field, chosen once from the shape of its first records. */
#ifndef ET_FORMATS_JSON_PLAN_H
#define ET_FORMATS_JSON_PLAN_H

#include "formats/json/bridge.h"
#include "formats/json/shape.h"

/* A slot is an et_field or one of these. The scores are in ET_JSON_VALUE whatever their sign. */
enum {
    ET_JSON_VALUE = ET_FIELD_NLL,
    ET_JSON_PROMPT_TOKENS = ET_FIELDS,
    ET_JSON_COMPLETION_TOKENS,
    ET_JSON_CHOICE_INDEX,
    ET_JSON_FINISH_REASON,
    ET_JSON_SLOTS
};

typedef struct et_json_server et_json_server;

typedef struct et_json_plan {
    et_json_path paths[ET_JSON_SLOTS]; /* of the fields that are to be read */
    int slots[ET_JSON_SLOTS];          /* those that have a path */
    int slot_count;
    unsigned token_axis;
    unsigned unseen; /* see json/late.h */
    const et_keys *keys;
    const et_json_server *server; /* NULL unless the records are a server's responses */

    unsigned key_axis;   /* if not 0, the axis over an object whose keys are the documents' ids */
    bool lists_are_docs; /* else the runs carry no ET_BEGINS_LIST */
    bool has_fingerprints;
    bool mask_is_labels;   /* the loss mask holds token ids, and -100 where it hides */
    bool starts_with_null; /* the file's first list does */
    bool skips_failures;   /* a failed request is counted in et_batch.noted, and does not stop the run */
} et_json_plan;

static inline bool et_json_reads(const et_json_plan *plan, int slot)
{
    return plan->paths[slot].length;
}

static inline bool et_json_is_per_token(const et_json_plan *plan, int slot)
{
    return plan->paths[slot].axes > plan->token_axis;
}

/* Fills a zeroed plan, and info. */
int et_json_make_plan(et_json_plan *plan, et_json_tree *sample, const et_keys *keys, unsigned wants,
                      et_info *info, et_error *error);

#endif
