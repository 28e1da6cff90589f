/* A look at a file's first rows, to see how their cells count. */
#ifndef ET_SCORES_PREVIEW_H
#define ET_SCORES_PREVIEW_H

#include "scores/info.h"

/* Completes the rules of a file that has windows or position_ids, and leaves its reader at the start. */
int et_preview_rows(const et_format *format, void *reader, const et_keys *keys, et_info *info,
                    et_error *error);

#endif
