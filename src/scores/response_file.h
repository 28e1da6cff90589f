/* A file of a server's responses: what it scores, and each response's documents as chunks of their own. */
#ifndef ET_SCORES_RESPONSE_FILE_H
#define ET_SCORES_RESPONSE_FILE_H

#include "scores/batch.h"
#include "scores/cells.h"

/* Completes the info from the first responses, and leaves the reader at the start. */
int et_preview_responses(const et_format *format, void *reader, const et_keys *keys, et_info *info,
                         et_error *error);

/* Takes the chunk of one response, and gives the sink one for each of its documents, with its pos and doc. It
 * counts in the batch the cells and the responses that it leaves out. */
int et_divide_response(et_cells *cells, const et_chunk *chunk, et_batch *batch, const et_sink *sink,
                       et_error *error);

#endif
