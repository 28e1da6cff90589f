/* Where the text of a dump's tokens is: in a column, or in a table of ids that its shards hold. */
#ifndef ET_SCORES_SPELLER_H
#define ET_SCORES_SPELLER_H

#include "formats/spellings.h"
#include "scores/dump.h"
#include "scores/segment.h"

typedef enum et_spelling_source {
    ET_UNSPELLED,
    ET_SPELLED_BY_TABLE,
    ET_SPELLED_BESIDE_IDS, /* by the field `spelling`, which is escaped as a table is in a file */
    ET_SPELLED_BY_TOKENS   /* which are text, in whatever way their tool shows them */
} et_spelling_source;

/* Starts zeroed. */
typedef struct et_speller {
    et_spelling_source source;
    et_spellings table;
} et_speller;

/* The dump has been described. The speller must be closed even if this fails. */
int et_speller_open(et_speller *speller, const et_dump *dump, et_error *error);
void et_speller_close(et_speller *speller);

/* The details that a scan must read for it. */
et_field_set et_speller_wants(const et_speller *speller);

/* Gives each score of a segment the text that the source has for it, or NULL. They last as long as the
 * segment's batch. */
void et_spell_segment(const et_speller *speller, const et_segment *segment, const char **texts);

#endif
