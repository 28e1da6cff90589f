/* Finds the scores among a file's shapes. */
#ifndef ET_FORMATS_JSON_CHOOSE_H
#define ET_FORMATS_JSON_CHOOSE_H

#include "formats/json/plan.h"

typedef struct et_json_choice {
    et_json_found scores;
    const char *name; /* by which et_choose_fields takes them as the scores, with their sign and unit */

    bool is_response;
    et_json_found response;
    const et_json_server *server; /* may be NULL for a response that lacks its usage */
} et_json_choice;

int et_json_choose_scores(const et_json_shapes *shapes, et_json_choice *choice, et_error *error);

/* Looks for a user's path, which may start at any depth, and takes the match with the most axes up to
 * most_axes. Returns how many such matches there are. guide is as for et_json_locate. */
size_t et_json_search(const et_json_shapes *shapes, const char *text, const et_json_found *guide,
                      unsigned most_axes, et_json_found *best);

/* Fails because a field's key names nothing, and lists the paths that there are. */
int et_json_fail_unknown(const et_json_shapes *shapes, et_field field, et_error *error);

#endif
