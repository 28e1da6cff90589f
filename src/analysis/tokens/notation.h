/* From the text that a dump has for a token to the bytes that the token stands for.
 *
 * Where the tokens themselves are text, tools show the space before a word in several ways. Nothing in a dump
 * says which, so the commonest is taken.
 */
#ifndef ET_ANALYSIS_TOKENS_NOTATION_H
#define ET_ANALYSIS_TOKENS_NOTATION_H

#include "scan/scan.h"
#include "scores/speller.h"

typedef enum et_notation {
    ET_AS_BYTES,      /* from a table of spellings */
    ET_ESCAPED,       /* a space is a space, and a lone byte is <0xE2>, or bytes:\xe2 as OpenAI has it */
    ET_BYTE_LEVEL,    /* GPT-2's alphabet of 256 characters, in which a space is U+0120 */
    ET_SENTENCEPIECE, /* a space is U+2581 */
    ET_WHOLE_WORDS,   /* no token shows a space, so each begins a word unless it begins with ## */
    ET_NOTATIONS
} et_notation;

/* The text of one of an accumulator's runs. */
typedef struct et_token_text {
    size_t run;
    et_speller speller;
    et_notation notation;
} et_token_text;

/* Takes the candidate or else the baseline if it is spelled, and otherwise the first run with tokens,
 * starting from the candidate. With no tokens at all, run is the number of runs. The caller closes the
 * speller. */
int et_open_token_text(et_token_text *text, et_accumulator *split_runs, et_error *error);

/* Sets text->notation during the scan's next pass over that dump, if only the tokens can tell it. */
int et_add_notation_finder(et_token_text *text, et_scan *scan, size_t dump, et_error *error);

/* Gives each token of the frame its text as the dump has it, or NULL. They last until the frame is merged. */
void et_spell_frame(const et_token_text *text, const et_frame *frame, const char **texts);

/* The bytes of such a text. They may lie in scratch, until that is next used. */
const char *et_token_bytes(et_notation notation, const char *text, et_output *scratch);

#endif
