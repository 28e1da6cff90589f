#include "analysis/tokens/notation.h"

#include <ctype.h>
#include <stdlib.h>

#define BYTE_LEVEL_SPACE "\u0120"
#define BYTE_LEVEL_NEWLINE "\u010a"
#define SENTENCEPIECE_SPACE "\u2581"

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* Choosing the run. */

static bool has_tokens(const et_accumulator *base, size_t run)
{
    return base->runs[run].dump->info.has[ET_FIELD_TOKEN];
}

int et_open_token_text(et_token_text *text, et_accumulator *split_runs, et_error *error)
{
    text->run = has_tokens(split_runs, 1);
    while (text->run < split_runs->run_count && !has_tokens(split_runs, text->run))
        text->run++;
    if (text->run == split_runs->run_count)
        return 0;
    if (et_speller_open(&text->speller, split_runs->runs[text->run].dump, error))
        return -1;
    if (text->run == 1 && !text->speller.source && has_tokens(split_runs, 0)) {
        if (et_speller_open(&text->speller, split_runs->runs[0].dump, error))
            return -1;
        text->run = text->speller.source ? 0 : 1;
    }
    text->notation = text->speller.source == ET_SPELLED_BY_TABLE ? ET_AS_BYTES : ET_ESCAPED;
    split_runs->runs[text->run].wants |= et_speller_wants(&text->speller);
    return 0;
}

static void spell_scores(const et_speller *speller, const et_frame *frame, size_t run, const char **texts)
{
    for (size_t i = 0; i < frame->length; i++)
        texts[i] = NULL;
    et_segments scores = frame->dumps[run].largest;
    for (const et_segment *segment = scores.at; segment < scores.at + scores.count; segment++)
        et_spell_segment(speller, segment, texts + (segment->pos - frame->pos));
}

void et_spell_frame(const et_token_text *text, const et_frame *frame, const char **texts)
{
    spell_scores(&text->speller, frame, text->run, texts);
}

/* Finding the notation. Its sums count, for each notation, the tokens that begin with its white space. */

typedef struct notation_finder {
    et_accumulator base;
    et_token_text *text;
} notation_finder;

static int count_spaces(const void *user, et_work *work, const et_frame *frame, et_error *error)
{
    const notation_finder *self = user;
    double *counts = et_frame_sums(work, frame, 0, ET_NOTATIONS);
    if (!counts)
        return et_fail_memory(error);
    const char *texts[ET_FRAME_LENGTH];
    spell_scores(&self->text->speller, frame, 0, texts);
    for (size_t i = 0; i < frame->length; i++) {
        const char *text = texts[i] ? texts[i] : "";
        counts[ET_ESCAPED] += *text == ' ' || *text == '\n';
        counts[ET_BYTE_LEVEL] += starts_with(text, BYTE_LEVEL_SPACE) || starts_with(text, BYTE_LEVEL_NEWLINE);
        counts[ET_SENTENCEPIECE] += starts_with(text, SENTENCEPIECE_SPACE);
    }
    return 0;
}

static et_next_step choose_notation(void *user, et_error *error)
{
    (void)error;
    notation_finder *self = user;
    et_notation best = ET_WHOLE_WORDS;
    for (et_notation notation = 0; notation < ET_NOTATIONS; notation++)
        if (et_grand_total(&self->base.groups, notation) > et_grand_total(&self->base.groups, best))
            best = notation;
    self->text->notation = best;
    return ET_GO_ON;
}

int et_add_notation_finder(et_token_text *text, et_scan *scan, size_t dump, et_error *error)
{
    static const et_accumulator_type type = {.size = sizeof(notation_finder),
                                             .needs_no_groups = true,
                                             .add = count_spaces,
                                             .finish = choose_notation};
    if (text->speller.source != ET_SPELLED_BY_TOKENS)
        return 0;
    notation_finder *self = et_scan_add(scan, &type, ET_ONE_DUMP(dump), error);
    if (!self)
        return -1;
    self->text = text;
    self->base.runs[0].wants = et_speller_wants(&text->speller);
    return 0;
}

/* Decoding. */

static void put_openai_bytes(et_output *out, const char *text)
{
    while (*text) {
        char byte = 0;
        if (starts_with(text, "\\x") && isxdigit((unsigned char)text[2]) && isxdigit((unsigned char)text[3]))
            byte = (char)strtol((char[]){text[2], text[3], '\0'}, NULL, 16);
        et_put_bytes(out, byte ? &byte : text, 1);
        text += byte ? strlen("\\x00") : 1;
    }
}

/* A printable byte is the character of its own number, and the others, in order, are those from 256. Gives 0
 * for NUL, and for a character that is not in the alphabet. */
static uint32_t byte_of_letter(uint32_t code)
{
    enum { FIRST = 256, FIRST_OF_DELETE = FIRST + ' ' + 1, OF_SOFT_HYPHEN = FIRST_OF_DELETE + 0xa1 - 0x7f };
    if (code < FIRST)
        return code;
    if (code < FIRST_OF_DELETE)
        return code - FIRST;
    if (code < OF_SOFT_HYPHEN)
        return code - FIRST_OF_DELETE + 0x7f;
    return code == OF_SOFT_HYPHEN ? 0xad : 0;
}

static void put_byte_level(et_output *out, const char *text)
{
    while (*text) {
        const char *start = text;
        char byte = (char)byte_of_letter(et_next_character(&text));
        if (byte)
            et_put_bytes(out, &byte, 1);
        else
            et_put_bytes(out, start, (size_t)(text - start));
    }
}

static void put_sentencepiece(et_output *out, const char *text)
{
    for (const char *space; (space = strstr(text, SENTENCEPIECE_SPACE));) {
        et_put_bytes(out, text, (size_t)(space - text));
        et_put(out, " ");
        text = space + strlen(SENTENCEPIECE_SPACE);
    }
    et_put_unescaped_spelling(out, (et_span){text, strlen(text)});
}

static void put_word(et_output *out, const char *text)
{
    bool continues_word = starts_with(text, "##") && text[2];
    et_put(out, continues_word ? "" : " ");
    et_put(out, continues_word ? text + 2 : text);
}

const char *et_token_bytes(et_notation notation, const char *text, et_output *scratch)
{
    if (notation == ET_AS_BYTES)
        return text;
    scratch->bytes.count = 0;
    if (starts_with(text, "bytes:") && strstr(text, "\\x"))
        put_openai_bytes(scratch, text + strlen("bytes:"));
    else if (notation == ET_BYTE_LEVEL)
        put_byte_level(scratch, text);
    else if (notation == ET_SENTENCEPIECE)
        put_sentencepiece(scratch, text);
    else if (notation == ET_WHOLE_WORDS)
        put_word(scratch, text);
    else
        et_put_unescaped_spelling(scratch, (et_span){text, strlen(text)});
    return et_output_text(scratch);
}
