/* Offering a file's columns to the request, and keeping what it chose. */
#ifndef ET_FORMATS_JSON_PLAN_H
#define ET_FORMATS_JSON_PLAN_H

#include "formats/json/lead.h"

/* Columns are given by their indices, which hold for every thread's copy of them. */
typedef struct et_json_slot {
    et_slot chosen;
    bool takes_keys; /* of the column, and not its values */
} et_json_slot;

typedef struct et_json_plan {
    et_json_columns columns; /* the model for each thread's */
    et_json_slot slots[ET_SLOTS];
    bool passes_strays; /* a member that * reaches, and that has no scores, is no document */

    const et_pattern *pattern; /* may be NULL */
    int response;
    int variant_keys; /* or ET_NO_COLUMN */
    struct {
        int columns[ET_JSON_MOST_STEPS]; /* the innermost first */
        int count;
    } facts[ET_FACTS];
} et_json_plan;

/* Completes a plan whose columns hold the preview, and the offer. */
int et_json_make_plan(et_json_plan *plan, et_offer *offer, et_error *error);

/* Offers the columns that a piece has and the preview lacked, and adds those that are wanted to slots. */
int et_json_offer_new_columns(const et_json_plan *plan, et_json_columns *columns, et_json_slot *slots,
                              et_error *error);

#endif
