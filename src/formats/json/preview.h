/* Learning from a file's first records which columns it has. */
#ifndef ET_FORMATS_JSON_PREVIEW_H
#define ET_FORMATS_JSON_PREVIEW_H

#include "formats/json/paths.h"

/* Fills the columns from the text. It finds which objects are keyed by ids and which lists are tuples. */
int et_json_preview(et_json_columns *columns, et_bytes *text, const et_request *request, et_error *error);

/* The first of the request's patterns that the columns match, or NULL, and the object that its paths start
 * from. If lead is not NULL, it must be the pattern's. */
const et_pattern *et_json_find_pattern(const et_json_columns *columns, const et_json_column *lead,
                                       et_json_column **response);

/* Whether the first record says something of the run and holds nothing else. */
bool et_json_has_header(const et_json_columns *columns);

/* Offers a member's first value as an attribute. The member may be NULL. */
void et_json_offer_attribute(et_json_columns *columns, const et_json_column *member);

/* Offers so the members that an object has in the first record. Of one record among many, only a few hold for
 * the whole run. */
void et_json_offer_attributes(et_json_columns *columns, const et_json_column *object, bool speaks_for_run);

static inline et_name_kind et_json_classify(const et_json_columns *columns, const et_json_column *column)
{
    return columns->request->classify(columns->request->self, column->name);
}

#endif
