#include "scores/pads.h"

#include "base/error.h"

enum {
    LEAST_LONGEST_STREAK = 4,
    MOST_ROWS_A_PADDED_ONE = 10,
    LEAST_LAST_STREAK = 8 /* a text that was cut into rows has only its last one padded */
};

static bool has_streak_of(const uint32_t *tokens, uint32_t count, uint32_t token)
{
    for (uint32_t i = 1; i < count; i++)
        if (tokens[i] == token && tokens[i - 1] == token)
            return true;
    return false;
}

uint32_t et_pads_take_strip(et_pad_judge *judge, const et_keys *keys, const et_batch *batch,
                            const et_strip *strip)
{
    const uint32_t *tokens = et_batch_column(batch, ET_FIELD_TOKEN, strip->first);
    if (!tokens)
        return 0;
    uint32_t token = tokens[strip->count - 1], streak = 1;
    while (streak < strip->count && tokens[strip->count - 1 - streak] == token)
        streak++;
    if (keys->has_pad)
        return token == keys->pad ? streak : 0;
    if (streak < strip->count || token != judge->token || !judge->row_scores) {
        judge->token = token;
        judge->streak = 0;
        judge->is_text =
            token >= ET_TEXT_TOKEN || (streak > 1 && has_streak_of(tokens, strip->count - streak, token));
    }
    judge->streak += streak;
    judge->row_scores += strip->count;
    return 0;
}

static void vote(et_pad_judge *judge)
{
    if (!judge->lead && judge->suspect != judge->token) {
        judge->suspect = judge->token;
        judge->longest = 0;
    }
    if (judge->suspect != judge->token) {
        judge->lead--;
        return;
    }
    judge->lead++;
    judge->longest = ET_MAX(judge->longest, judge->streak);
}

void et_pads_end_row(et_pad_judge *judge)
{
    if (!judge->row_scores)
        return;
    /* A row with no other token says nothing, unless it goes on with the padding of the row before. */
    bool follows_text = judge->streak < judge->row_scores;
    bool follows_padding = judge->last_streak && judge->last_token == judge->token;
    bool is_padded = judge->streak > 1 && !judge->is_text && (follows_text || follows_padding);
    if (is_padded)
        vote(judge);
    judge->last_token = judge->token;
    judge->last_streak = is_padded ? judge->streak : 0;
    judge->rows++;
    judge->row_scores = 0;
}

static int refuse(const et_dump *dump, const char *rows, uint32_t token, uint64_t streak, et_error *error)
{
    et_fail(error, "%s in a run of token %u, up to %llu long, and no mask hides it, so padding was scored",
            rows, token, (unsigned long long)streak);
    et_remedy(error, "drop those runs with pad=%u, or use pad=none if they are text", token);
    return et_in_file(error, dump->path);
}

int et_pads_conclude(const et_pad_judge *judge, const et_dump *dump, et_error *error)
{
    bool is_common = judge->lead * MOST_ROWS_A_PADDED_ONE >= judge->rows;
    if (judge->lead > 1 && is_common && judge->longest >= LEAST_LONGEST_STREAK)
        return refuse(dump, "rows end", judge->suspect, judge->longest, error);
    if (judge->last_streak >= LEAST_LAST_STREAK)
        return refuse(dump, "the last row ends", judge->last_token, judge->last_streak, error);
    return 0;
}
