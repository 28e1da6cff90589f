/* Run metadata: in the object that holds a whole dump, or on a first line of its own. */
#ifndef ET_FORMATS_JSON_METADATA_H
#define ET_FORMATS_JSON_METADATA_H

#include "formats/json/tree.h"
#include "scores/keys.h"

/* Returns whether the record held any. unit is set if the record states that of the scores. */
bool et_json_read_metadata(et_json_tree *tree, const et_json_node *record, et_metadata *metadata,
                           et_unit *unit);

/* Whether the record holds run metadata and nothing of a document. */
bool et_json_is_header(et_json_tree *tree, const et_json_node *record, const et_keys *keys);

#endif
