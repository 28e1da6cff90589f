/* The reader that all formats of named arrays share. A format supplies a container, which lists its arrays
 * and says how each is stored. These are the other parts of its et_format. */
#ifndef ET_FORMATS_ARRAYS_ARRAYS_H
#define ET_FORMATS_ARRAYS_ARRAYS_H

#include "formats/arrays/listing.h"

int et_arrays_open(const et_container *container, const et_request *request, et_offer *offer, void **opened,
                   et_error *error);
int et_arrays_cut(void *opened, size_t size, et_piece *piece, et_error *error);
int et_arrays_decode(const void *opened, et_piece *piece, const et_sink *sink, et_error *error);
int et_arrays_seek(void *opened, const et_cursor *start, et_error *error);
void et_arrays_close(void *opened);

#define ET_ARRAYS_FORMAT(recognises, open)                                                                   \
    {                                                                                                        \
        recognises, open, et_arrays_cut, et_arrays_decode, et_arrays_seek, et_arrays_close                   \
    }

#endif
