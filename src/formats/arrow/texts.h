/* What the start of a text column says, which must be known before the columns are chosen. */
#ifndef ET_FORMATS_ARROW_TEXTS_H
#define ET_FORMATS_ARROW_TEXTS_H

#include "formats/arrow/stream.h"

/* Offers the request what columns such as `unit` state about the whole run. */
int et_arrow_offer_stated(const et_arrow_file *file, const et_arrow_columns *columns, et_error *error);

/* Finds whether the column's first text spells a number, true or false. It must lie in one list at most. */
int et_arrow_spells_numbers(const et_arrow_file *file, const et_arrow_column *column, bool *answer,
                            et_error *error);

#endif
