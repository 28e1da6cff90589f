#include "result/excerpts.h"

#include "base/joiner.h"
#include "result/model.h"
#include "result/phrase.h"
#include "result/quote.h"

/* A token with this gain or loss, in nats, has the deepest shade. */
#define FULL_SHADE 4.0

enum { BLOCK_FIRST = ET_EXCERPT_MARGIN, BLOCK_END = BLOCK_FIRST + ET_EXCERPT_BLOCK };
enum { LONGEST_NAMED_TOKEN = 200 }; /* bytes */

/* The text of some tokens. A character that is split belongs to the last of its tokens. */
typedef struct wording {
    const char *tokens[ET_EXCERPT_LENGTH];
} wording;

/* One excerpt on its way into the result. */
typedef struct showing {
    et_result *result;
    et_table *passages, *tokens;
    const char *side;
    size_t number; /* from 1 on each side */
    const et_excerpt *excerpt;
    wording own, earlier;
} showing;

/* Without a spelling, a token is shown by its id. */
static wording word_tokens(et_result *result, const et_excerpts *excerpts, const uint32_t *ids)
{
    wording found;
    et_joiner joiner = {0};
    for (size_t i = 0; i < ET_EXCERPT_LENGTH; i++) {
        const char *bytes = et_excerpt_spelling(excerpts, ids[i]);
        et_output text = {0};
        if (bytes)
            et_join(&joiner, bytes, &text);
        else if (ids[i] != ET_MISSING)
            et_print(&text, " %u", ids[i]);
        found.tokens[i] = et_keep(result, et_output_take(&text));
    }
    return found;
}

static const char *joined(const showing *self, const wording *words, size_t first, size_t end)
{
    et_output text = {0};
    for (size_t i = first; i < end; i++)
        et_put(&text, words->tokens[i]);
    return et_keep(self->result, et_output_take(&text));
}

static int64_t pos_of(const et_excerpt *excerpt, size_t index)
{
    return excerpt->pos + (int64_t)index;
}

/* Past the last of the block's tokens, as a document may end inside it. */
static size_t block_end(const et_excerpt *excerpt)
{
    size_t end = BLOCK_END;
    while (excerpt->ids[end - 1] == ET_MISSING && !excerpt->scores[end - 1].context)
        end--;
    return end;
}

/* Tables. */

static void add_tables(showing *self)
{
    static const et_column passages[] = {{"rank", "rank", ET_TEXT},
                                         {"number", NULL, ET_INDEX},
                                         {"doc", "document", ET_TEXT},
                                         {"from", "from", ET_INDEX},
                                         {"to", NULL, ET_INDEX},
                                         {"gain", "gain", ET_NATS},
                                         {"before", NULL, ET_TEXT},
                                         {"text", "text", ET_TEXT},
                                         {"after", NULL, ET_TEXT},
                                         {"peak", NULL, ET_INDEX},
                                         {"phrase", "phrase", ET_TEXT},
                                         {"earlier.pos", "stood at", ET_INDEX},
                                         {"earlier.distance", NULL, ET_INDEX},
                                         {"earlier.text", NULL, ET_TEXT}};
    static const et_column tokens[] = {{"rank", NULL, ET_TEXT},
                                       {"number", NULL, ET_INDEX},
                                       {"pos", NULL, ET_INDEX},
                                       {"text", NULL, ET_TEXT},
                                       {"horizon_context", NULL, ET_INDEX},
                                       {"horizon_nll", NULL, ET_NATS},
                                       {"context", NULL, ET_INDEX},
                                       {"nll", NULL, ET_NATS},
                                       {"gain", NULL, ET_NATS}};
    self->passages = et_add_table(self->result, "passages", "The passages that gain most and lose most",
                                  "passages[]", passages);
    self->tokens = et_add_table(self->result, "passage_tokens", "The tokens of those passages",
                                "passage_tokens[]", tokens);
    et_fold_table(self->passages);
}

static void add_passage_row(const showing *self)
{
    const et_excerpt *excerpt = self->excerpt;
    const wording *own = &self->own;
    et_cell phrase = ET_T(NULL), text = ET_T(NULL), pos = ET_N(NAN), distance = ET_N(NAN);
    if (excerpt->distance) {
        phrase = ET_T(joined(self, own, excerpt->phrase_first, excerpt->phrase_end));
        text = ET_T(joined(self, &self->earlier, 0, ET_EXCERPT_LENGTH));
        pos = ET_N(pos_of(excerpt, excerpt->phrase_first) - excerpt->distance);
        distance = ET_N(excerpt->distance);
    }
    et_add_row(self->passages, ET_T(self->side), ET_N(self->number), ET_T(excerpt->doc),
               ET_N(pos_of(excerpt, BLOCK_FIRST)), ET_N(pos_of(excerpt, block_end(excerpt) - 1)),
               ET_N(excerpt->gain), ET_T(joined(self, own, 0, BLOCK_FIRST)),
               ET_T(joined(self, own, BLOCK_FIRST, BLOCK_END)),
               ET_T(joined(self, own, BLOCK_END, ET_EXCERPT_LENGTH)), ET_N(pos_of(excerpt, excerpt->peak)),
               phrase, pos, distance, text);
}

static void add_token_rows(const showing *self)
{
    for (size_t i = BLOCK_FIRST, end = block_end(self->excerpt); i < end; i++) {
        const et_two_scores *scores = &self->excerpt->scores[i];
        double unless_unknown = scores->context ? 1 : NAN;
        et_add_row(self->tokens, ET_T(self->side), ET_N(self->number), ET_N(pos_of(self->excerpt, i)),
                   ET_T(self->own.tokens[i]), ET_N(unless_unknown * scores->horizon_context),
                   ET_N(unless_unknown * scores->horizon_loss), ET_N(unless_unknown * scores->context),
                   ET_N(unless_unknown * scores->loss), ET_N(unless_unknown * et_gain_of(scores)));
    }
}

/* Quotes. */

static void append_scores(et_phrase *sentence, const et_two_scores *scores)
{
    et_add_words(sentence, "%.2f nats at context %u, %.2f at %u", scores->horizon_loss,
                 scores->horizon_context, scores->loss, scores->context);
}

static bool is_in_phrase(const et_excerpt *excerpt, size_t index)
{
    return index >= excerpt->phrase_first && index < excerpt->phrase_end;
}

/* The tokens of a split character make one part of the quote, with all their scores. */
static void quote_own_tokens(const showing *self, et_quote *quote)
{
    et_phrase hint = {""};
    double gain = 0;
    for (size_t i = 0; i < ET_EXCERPT_LENGTH; i++) {
        const et_two_scores *scores = &self->excerpt->scores[i];
        if (scores->context) {
            et_add_words(&hint, "%s%+.2f: ", *hint.text ? "; " : "", et_gain_of(scores));
            append_scores(&hint, scores);
            gain += et_gain_of(scores);
        }
        if (!*self->own.tokens[i])
            continue;
        bool is_margin = i < BLOCK_FIRST || i >= BLOCK_END || !*hint.text;
        double shade = is_margin ? 0 : fmax(-1, fmin(gain / FULL_SHADE, 1));
        et_add_quoted(quote, (et_quoted){self->own.tokens[i], hint.text, shade,
                                         is_in_phrase(self->excerpt, i), is_margin});
        *hint.text = '\0';
        gain = 0;
    }
}

/* A space tells one token from another, and a caption would fold it or break the line there. */
static et_phrase with_space_signs(const char *token)
{
    et_phrase shown = {""};
    for (size_t i = 0; token[i] && i < LONGEST_NAMED_TOKEN; i++)
        et_add_words(&shown, "%s", token[i] == ' ' ? "\u2423" : (char[]){token[i], '\0'});
    return shown;
}

static void quote_passage(const showing *self, const char *heading)
{
    const et_excerpt *excerpt = self->excerpt;
    const char *peak = self->own.tokens[excerpt->peak];
    et_phrase caption = et_phrase_of("%zu. Document %s, positions %lld to %lld: %+.2f nats. ", self->number,
                                     excerpt->doc, (long long)pos_of(excerpt, BLOCK_FIRST),
                                     (long long)pos_of(excerpt, block_end(excerpt) - 1), excerpt->gain);
    if (*peak)
        et_add_words(&caption, "The token \"%s\" costs ", with_space_signs(peak).text);
    else
        et_add_words(&caption, "The token at position %lld costs ",
                     (long long)pos_of(excerpt, excerpt->peak));
    append_scores(&caption, &excerpt->scores[excerpt->peak]);
    bool is_new = !excerpt->distance && excerpt->ids[excerpt->peak] != ET_MISSING;
    et_add_words(&caption, is_new ? ". This exact token is nowhere earlier in its context." : ".");
    quote_own_tokens(self, et_add_quote(self->result, heading, caption.text));
}

static void quote_earlier_place(const showing *self)
{
    const et_excerpt *excerpt = self->excerpt;
    et_phrase caption = et_phrase_of("The marked phrase stood %lld token%s before, at position %lld:",
                                     (long long)excerpt->distance, excerpt->distance > 1 ? "s" : "",
                                     (long long)(pos_of(excerpt, excerpt->phrase_first) - excerpt->distance));
    et_quote *quote = et_add_aside(self->result, caption.text);
    for (size_t i = 0; i < ET_EXCERPT_LENGTH; i++) {
        bool is_marked = is_in_phrase(excerpt, i);
        if (*self->earlier.tokens[i])
            et_add_quoted(
                quote, (et_quoted){self->earlier.tokens[i], .is_marked = is_marked, .is_margin = !is_marked});
    }
}

static void show_side(showing *self, const et_excerpts *excerpts, const et_excerpt_ranking *ranking,
                      const char *side, const char *heading)
{
    self->side = side;
    for (self->number = 1; self->number <= ranking->count; self->number++) {
        self->excerpt = &ranking->at[self->number - 1];
        self->own = word_tokens(self->result, excerpts, self->excerpt->ids);
        self->earlier = word_tokens(self->result, excerpts, self->excerpt->earlier_ids);
        add_passage_row(self);
        add_token_rows(self);
        quote_passage(self, self->number == 1 ? heading : NULL);
        if (self->excerpt->distance)
            quote_earlier_place(self);
    }
}

static void explain(et_result *result, const et_gains *gains)
{
    et_phrase passage = et_phrase_of("A passage is %d tokens, with %d more on each side and \u21b5 for a "
                                     "line break. Its caption names the "
                                     "token that changes most, with \u2423 for a space. If that token stood "
                                     "earlier too, [[ and ]] mark the "
                                     "longest phrase round it that did, and the earlier place follows.",
                                     ET_EXCERPT_BLOCK, ET_EXCERPT_MARGIN);
    if (gains->known < gains->beyond)
        et_add_words(
            &passage,
            " Only %.0f%% of the tokens beyond the horizon were also scored at it. The others have no "
            "known gain, and add nothing to a passage.",
            100 * gains->known / gains->beyond);
    et_phrase page = et_phrase_of("On the HTML page the phrase is underlined instead. Blue tokens gain and "
                                  "orange ones lose, up to %.0f "
                                  "nats, and hovering over one shows both losses.",
                                  FULL_SHADE);
    et_add_quote(result, NULL, passage.text);
    et_add_quote(result, NULL, page.text);
    if (!gains->text.speller.source)
        et_say(result, ET_FINDING,
               "The candidate lacks the tokens' text, so the passages show %s. earlytok "
               "score stores it, and so does a column of text named token or spelling.",
               gains->vocabulary ? "their ids" : "only places");
}

void et_show_excerpts(et_result *result, const et_gains *gains)
{
    const et_excerpts *excerpts = gains->excerpts;
    if (!excerpts) {
        et_say(
            result, ET_NOTE,
            "None of the scored text is shown here. --show 5 adds the five passages that gain most and the "
            "five that lose most.");
        return;
    }
    if (!result)
        return;
    showing self = {.result = result};
    add_tables(&self);
    explain(result, gains);
    show_side(&self, excerpts, &excerpts->best, "best", "The passages that gain most from far context");
    show_side(&self, excerpts, &excerpts->worst, "worst", "The passages that lose most");
}
