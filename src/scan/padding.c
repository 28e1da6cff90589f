#include "scan/padding.h"

#include "base/error.h"
#include "base/text.h"
#include "scan/tidy.h"

#include <stdlib.h>

enum {
    /* Only so many tokens are searched for streaks inside rows, and then only the rows' edges are looked at.
     */
    SEARCHED_TOKENS = 1 << 20,
    SHORT_STREAK = 4, /* enough where many rows have one */
    LONG_STREAK = 8,  /* enough for a single row */
    MOST_ROWS_A_PADDED_ONE = 10,
    /* A streak so much longer than its token's others is not of their kind. */
    MOST_GROWTH_IN_TEXT = 64,
    /* Rows that were flattened into one stream show as streaks that all end at multiples of their width. */
    LEAST_FLATTENED_ROWS = 3,
    LEAST_FLATTENED_WIDTH = 16
};

typedef struct et_token_streak streak;

typedef struct streak_count {
    uint64_t rows, documents; /* that have one there */
    uint64_t longest;
} streak_count;

/* Where one token's streaks lie in their rows. */
typedef struct et_streak_tally {
    streak_count starting, ending, inside;
    int64_t period; /* the greatest common divisor of the numbers of tokens up to the ends of those inside */
} tally;

/* Following the tokens */

/* NULL unless the streak is of a known token that came more than once. */
static tally *tally_of(et_pad_watch *watch, streak found)
{
    if (found.length < 2 || found.token == ET_MISSING)
        return NULL;
    uint32_t number = et_index_add(&watch->streaked, found.token);
    if (number != ET_NO_INDEX && et_extend(&watch->tallies, (size_t)number + 1))
        return &watch->tallies.at[number];
    watch->is_short_of_memory = true;
    return NULL;
}

/* Padding evens out the lengths of rows, so a short streak counts only in a row as long as the one before. */
static void count_at_edge(streak_count *count, streak found, bool is_in_even_row, bool is_at_document_edge)
{
    if (!is_in_even_row && found.length < LONG_STREAK)
        return;
    count->rows++;
    count->documents += is_at_document_edge;
    count->longest = ET_MAX(count->longest, found.length);
}

/* Another token has come, or the document has ended. */
static void close_streak(et_pad_watch *watch, bool ends_document)
{
    streak found = watch->open;
    bool ends_row = !watch->row_length;
    if (found.starts_row && !ends_row) {
        watch->first = found;
        return;
    }
    /* A document of nothing but one token says nothing. */
    bool is_telling = ends_row ? !(found.starts_document && ends_document) : watch->tokens <= SEARCHED_TOKENS;
    tally *own = is_telling ? tally_of(watch, found) : NULL;
    if (own && ends_row) {
        count_at_edge(&own->ending, found, watch->was_even, ends_document);
    } else if (own) {
        own->inside.rows++;
        own->inside.longest = ET_MAX(own->inside.longest, found.length);
        own->period = et_common_divisor(own->period, (int64_t)watch->tokens);
    }
}

/* A streak at the row's end stays open, since it may go on in the next row. */
static void end_row(et_pad_watch *watch)
{
    watch->was_even = !watch->rows || watch->row_length == watch->last_row_length;
    tally *own = tally_of(watch, watch->first);
    if (own)
        count_at_edge(&own->starting, watch->first, watch->was_even, watch->first.starts_document);
    watch->rows++;
    watch->last_row_length = watch->row_length;
    watch->row_length = 0;
    watch->first = (streak){0};
}

static uint32_t start_of_last_streak(const uint32_t *tokens, uint32_t first, uint32_t count)
{
    uint32_t cell = count - 1;
    while (cell > first && tokens[cell - 1] == tokens[cell])
        cell--;
    return cell;
}

/* The first cell from here on that the next one repeats, or else the last. */
static uint32_t find_repeat(const uint32_t *tokens, uint32_t cell, uint32_t count)
{
    while (cell + 1 < count && tokens[cell] != tokens[cell + 1])
        cell++;
    return cell;
}

static void take_tokens(et_pad_watch *watch, const uint32_t *tokens, uint32_t count)
{
    for (uint32_t cell = 0, end; cell < count; cell = end) {
        end = cell + 1;
        while (end < count && tokens[end] == tokens[cell])
            end++;
        if (!watch->open.length || tokens[cell] != watch->open.token) {
            close_streak(watch, false);
            watch->open = (streak){tokens[cell], 0, !watch->row_length, !watch->open.length};
        }
        watch->open.length += end - cell;
        if (end < count && watch->tokens > SEARCHED_TOKENS) {
            end = start_of_last_streak(tokens, end, count);
        } else if (end < count && watch->open.length == 1 && !watch->open.starts_row) {
            /* Most tokens stand alone, and those inside a row count for nothing. */
            end = find_repeat(tokens, end, count);
            watch->open.token = tokens[end - 1];
        }
        watch->tokens += end - cell;
        watch->row_length += end - cell;
    }
}

static void end_document(et_pad_watch *watch)
{
    if (!watch->row_length)
        return;
    end_row(watch);
    close_streak(watch, true);
    watch->documents++;
}

void et_watch_pads(et_pad_watch *watch, const et_dump *dump, const et_frame *frame, et_segments scores)
{
    if (!dump->info.rules.watches_pads)
        return;
    if (frame->doc != watch->doc) {
        end_document(watch);
        watch->doc = frame->doc;
        watch->next_pos = 0;
        watch->open = (streak){0};
    }
    for (const et_segment *next = scores.at; next < scores.at + scores.count; next++) {
        if (et_segment_end(next) <= watch->next_pos || !et_segment_column(next, ET_FIELD_TOKEN))
            continue;
        et_segment unseen = et_segment_part(next, ET_MAX(next->pos, watch->next_pos), et_segment_end(next));
        bool sees_no_earlier_score = unseen.context && unseen.pos - unseen.context >= watch->next_pos - 1;
        if (watch->row_length && sees_no_earlier_score)
            end_row(watch);
        take_tokens(watch, et_segment_column(&unseen, ET_FIELD_TOKEN), unseen.count);
        watch->next_pos = et_segment_end(&unseen);
    }
}

/* Judging */

static bool is_common(const et_pad_watch *watch, const streak_count *count)
{
    bool is_in_many = count->rows * MOST_ROWS_A_PADDED_ONE >= watch->rows ||
                      count->documents * MOST_ROWS_A_PADDED_ONE >= watch->documents;
    return is_in_many && count->longest >= (count->rows > 1 ? SHORT_STREAK : LONG_STREAK);
}

/* Whether the token's streaks inside rows account for those at an edge. */
static bool is_text(const et_pad_watch *watch, const tally *own, const streak_count *edge)
{
    double searched = (double)ET_MIN(watch->tokens, SEARCHED_TOKENS) / (double)watch->tokens;
    return (double)own->inside.rows >= (double)edge->rows * searched &&
           edge->longest <= MOST_GROWTH_IN_TEXT * own->inside.longest;
}

static bool was_flattened(const et_pad_watch *watch, const tally *own)
{
    uint64_t searched = ET_MIN(watch->tokens, SEARCHED_TOKENS);
    return own->inside.rows >= LEAST_FLATTENED_ROWS && own->inside.longest >= LONG_STREAK &&
           own->period >= LEAST_FLATTENED_WIDTH &&
           own->inside.rows * (uint64_t)own->period * MOST_ROWS_A_PADDED_ONE >= searched;
}

/* Only a hash is kept of a token that is text. */
static int refuse(const char *where, uint32_t token, uint64_t longest, const char *other_keys,
                  et_error *error)
{
    char id[16] = "TEXT";
    if (token < ET_TEXT_TOKEN)
        et_format_into(id, sizeof id, "%u", token);
    et_fail(error, "%s in a run of one token, up to %llu long, and no mask hides it, so padding was scored",
            where, (unsigned long long)longest);
    return et_remedy(error, "drop those runs with pad=%s%s%s; or use pad=none if they are text", id,
                     other_keys, token < ET_TEXT_TOKEN ? "" : ", where TEXT is that token, such as '<pad>'");
}

static int judge_token(const et_pad_watch *watch, uint32_t token, const tally *own, et_error *error)
{
    if (is_common(watch, &own->starting) && !is_text(watch, own, &own->starting))
        return refuse("rows start", token, own->starting.longest,
                      ",left=padding (left=context if the model saw them)", error);
    /* A text that was cut into rows has only its last one padded. */
    bool ends_dump = token == watch->open.token && watch->open.length >= LONG_STREAK && own->ending.rows;
    if ((is_common(watch, &own->ending) || ends_dump) && !is_text(watch, own, &own->ending))
        return refuse("rows end", token, own->ending.longest, "", error);
    if (!was_flattened(watch, own))
        return 0;
    char where[64];
    et_format_into(where, sizeof where, "stretches of %lld scores end", (long long)own->period);
    return refuse(where, token, own->inside.longest, " once each is saved as a row or list", error);
}

int et_refuse_padding(et_pad_watch *watch, const et_dump *dump, et_error *error)
{
    end_document(watch);
    if (watch->is_short_of_memory)
        return et_fail_memory(error);
    for (size_t i = 0; i < watch->tallies.count; i++)
        if (judge_token(watch, (uint32_t)watch->streaked.keys.at[i], &watch->tallies.at[i], error))
            return et_in_file(error, dump->path);
    return 0;
}

void et_pad_watch_free(et_pad_watch *watch)
{
    et_index_free(&watch->streaked);
    free(watch->tallies.at);
}
