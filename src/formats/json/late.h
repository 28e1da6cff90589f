/* Fields that first appear after the records that the plan was made from. Passing over one would give other
 * scores than the same records in another order do. */
#ifndef ET_FORMATS_JSON_LATE_H
#define ET_FORMATS_JSON_LATE_H

#include "formats/json/walk.h"

/* A bit for each field that would matter, and that neither the first records nor the keys mention. */
unsigned et_json_unseen_fields(const et_json_shapes *shapes, unsigned wants, const et_info *info);

/* Fails if an item of the container, which is the scores' at this axis, has such a field. */
int et_json_refuse_late_fields(et_json_walk *walk, const et_json_node *container, unsigned axis);

#endif
