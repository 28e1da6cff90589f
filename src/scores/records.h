/* What the names and places in nested records mean, for the formats that have such records. */
#ifndef ET_SCORES_RECORDS_H
#define ET_SCORES_RECORDS_H

#include "formats/records.h"

extern const et_record_rules et_rules_for_records;

/* Ends the note that counts the guesses of choose_variant. */
extern const char et_guessed_variants_note[];

#endif
