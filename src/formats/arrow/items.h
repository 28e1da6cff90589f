/* Turning some items of an Arrow array into a column of a chunk. */
#ifndef ET_FORMATS_ARROW_ITEMS_H
#define ET_FORMATS_ARROW_ITEMS_H

#include "formats/arrow/view.h"

/* Memory for items that cannot be used where they lie. It starts zeroed. */
typedef struct et_arrow_room {
    et_bytes null_flags, values;
    et_integers places;
    et_bytes widened;
} et_arrow_room;

/* Sets all of items but its extent. Plain numbers without nulls are not copied, and neither is any text. */
int et_arrow_read_items(const et_arrow_view *view, et_arrow_range range, et_use use, et_arrow_room *room,
                        et_items *items, et_error *error);

void et_arrow_room_free(et_arrow_room *room);

#endif
