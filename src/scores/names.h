/* The names that results give their dumps. */
#ifndef ET_SCORES_NAMES_H
#define ET_SCORES_NAMES_H

#include "scores/dump.h"

typedef struct et_name {
    char text[ET_NAME_SIZE + 16];
} et_name;

/* A different name for each dump: its name=, else its file's. The caller frees the array. NULL, with an
 * error, when there are fewer than least dumps. */
et_name *et_name_runs(et_dump *const *dumps, size_t count, size_t least, et_error *error);

/* Whether a name's first length bytes are whole words. */
bool et_ends_word(const char *name, size_t length);

/* The length of a run's name without its window and what follows, as in _w512_s64. */
size_t et_stem_length(const char *name, int64_t window);

#endif
