#include "analysis/tokens/joined_text.h"

#include <stdlib.h>

/* A table gives each token as it is written, so no space is put between words. */
static const char *bytes_of(const et_token_text *text, const char *written, et_output *scratch)
{
    return text->notation == ET_WHOLE_WORDS ? written : et_token_bytes(text->notation, written, scratch);
}

bool et_find_whole_ids(const et_spellings *table, et_whole_ids *whole)
{
    if (!et_extend(whole, table->starts.count))
        return false;
    for (uint32_t id = 0; id < whole->count; id++)
        whole->at[id] = et_spelling_of(table, id) && et_is_utf8(et_spelling_of(table, id));
    return true;
}

bool et_starts_inside_character(const et_token_text *text, const et_frame *frame)
{
    et_segments scores = frame->dumps[text->run].largest;
    if (!scores.count)
        return false;
    et_segment first = et_segment_part(scores.at, scores.at->pos, scores.at->pos + 1);
    const char *written;
    et_spell_segment(&text->speller, &first, &written);
    et_output scratch = {0};
    bool is_inside = written && et_continues_character(*bytes_of(text, written, &scratch));
    free(scratch.bytes.at);
    return is_inside;
}

const char **et_join_frame(const et_token_text *text, et_whole_ids whole, const et_frame *frame,
                           const uint32_t *ids, et_text_carry *carry, et_arena *arena)
{
    const char **texts = (const char **)et_arena_take(arena, frame->length, sizeof *texts);
    if (!texts)
        return NULL;
    bool has_table = text->speller.source == ET_SPELLED_BY_TABLE;
    if (!has_table)
        et_spell_frame(text, frame, texts);
    bool follows = frame->doc == carry->doc && frame->pos == carry->end;
    et_joiner joiner = follows ? carry->joiner : (et_joiner){0};
    et_output scratch = {0}, joined = {0};
    bool has_room = true;
    for (size_t i = 0; i < frame->length && has_room; i++) {
        if (ids[i] < whole.count && whole.at[ids[i]] && !joiner.count) {
            texts[i] = NULL;
            joiner.has_begun = true;
            continue;
        }
        const char *written = has_table ? et_spelling_of(&text->speller.table, ids[i]) : texts[i];
        if (!written) {
            texts[i] = "";
            joiner = (et_joiner){0};
            continue;
        }
        joined.bytes.count = 0;
        et_join(&joiner, bytes_of(text, written, &scratch), &joined);
        texts[i] = et_arena_copy(arena, et_output_text(&joined), joined.bytes.count + 1);
        has_room = texts[i] && !scratch.failed && !joined.failed;
    }
    *carry = (et_text_carry){joiner, frame->doc, frame->pos + frame->length};
    free(scratch.bytes.at);
    free(joined.bytes.at);
    return has_room ? texts : NULL;
}
