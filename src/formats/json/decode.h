/* Decoding a piece of whole records into chunks. */
#ifndef ET_FORMATS_JSON_DECODE_H
#define ET_FORMATS_JSON_DECODE_H

#include "formats/json/plan.h"

/* As a format's decode. */
int et_json_decode(const et_json_plan *plan, et_piece *piece, const et_sink *sink, et_error *error);

#endif
