/* A list of ALiBi slopes as text, in an option, a key or a file's metadata. */
#ifndef ET_SCORES_SLOPES_H
#define ET_SCORES_SLOPES_H

#include "base/error.h"
#include "base/vector.h"

/* Takes a list as Python or a shell prints it, and appends to slopes. */
int et_parse_slopes(const char *list, et_doubles *slopes, et_error *error);

enum { ET_MOST_RECORDED_SLOPES = 256 };

/* Those that run metadata holds, one for each head. */
typedef struct et_recorded_slopes {
    size_t count;
    double at[ET_MOST_RECORDED_SLOPES];
} et_recorded_slopes;

/* False unless the text is a list that fits. */
bool et_record_slopes(const char *list, et_recorded_slopes *recorded);

/* The reverse. */
void et_spell_slopes(const et_recorded_slopes *recorded, char *text, size_t size);

#endif
