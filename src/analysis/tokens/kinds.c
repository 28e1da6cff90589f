#include "analysis/tokens/kinds.h"

/* Places in the text are counted so that documents lie further apart than any context reaches. */
enum { DOCUMENT_SHIFT = 33 };

/* What the text before them says of the tokens of a frame. */
typedef struct frame_kinds {
    const et_frame *frame;
    /* Twice the distance back to the same token, plus 1 if it is frequent; or 0 if it has no code. */
    uint64_t backs[ET_FRAME_LENGTH];
    uint8_t classes[ET_FRAME_LENGTH]; /* an et_subset for each, if the run is spelled */
} frame_kinds;

/* A token's word in the vocabulary holds twice the place where it was last seen. */
static bool look_back(const et_gain_summing *self, const uint32_t *codes, frame_kinds *kinds)
{
    uint64_t place = (self->documents << DOCUMENT_SHIFT) + (uint64_t)kinds->frame->pos;
    et_vocabulary *vocabulary = self->gains.vocabulary;
    for (size_t i = 0, count = kinds->frame->length; i < count; i++) {
        if (i + ET_TOKENS_AHEAD < count)
            et_prefetch_word(vocabulary, codes[i + ET_TOKENS_AHEAD]);
        kinds->backs[i] = 0;
        if (codes[i] == ET_MISSING)
            continue;
        uint64_t *word = et_word_of(vocabulary, codes[i]);
        if (!word)
            return false;
        uint64_t now = (place + i) << 1 | (*word & 1);
        kinds->backs[i] = now - (*word & ~UINT64_C(1));
        *word = now;
    }
    return true;
}

static void classify(et_gain_summing *self, const et_token_shape *shapes, frame_kinds *kinds)
{
    /* By content, and then by whether white space comes first. */
    static const uint8_t classes[][2] = {[ET_NOTHING_KNOWN] = {ET_NO_TEXT, ET_NO_TEXT},
                                         [ET_WHITE_SPACE] = {ET_SPACING, ET_SPACING},
                                         [ET_MARKS] = {ET_PUNCTUATION, ET_PUNCTUATION},
                                         [ET_DIGITS] = {ET_NUMERAL, ET_NUMERAL},
                                         [ET_LETTERS] = {ET_INSIDE_WORD, ET_WORD_START},
                                         [ET_FRAGMENT] = {ET_PART_OF_CHARACTER, ET_PART_OF_CHARACTER}};
    et_token_shape previous = self->last_shape;
    for (size_t i = 0, count = kinds->frame->length; i < count; i++) {
        bool follows_space = (shapes[i] & ET_OPENS_WITH_SPACE) | (previous & ET_ENDS_IN_SPACE);
        kinds->classes[i] = classes[shapes[i] & ET_CONTENT_BITS][follows_space];
        previous = shapes[i];
    }
    self->last_shape = previous;
}

/* Where a token or its n-gram last stood: 0 within the horizon, 1 only beyond it, 2 nowhere in the context.
 */
enum { SIGHTS = 3 };

static size_t sight_of(uint64_t distance, uint64_t horizon, uint64_t context)
{
    return (size_t)(distance > horizon) + (distance > context);
}

static void add_weighted(double *sums, size_t subset, const double *cell, double weight)
{
    for (size_t i = 0; i < ET_CELL; i++)
        sums[et_subset_column((et_subset)subset) + i] += weight * cell[i];
}

/* Each token is added once, to the cell of all its three kinds, which is much faster than once for each. */
static void add_by_code(const et_gain_summing *self, const frame_kinds *kinds, const double *gains,
                        et_known_span span, double *sums)
{
    double cells[SIGHTS][SIGHTS][2][ET_CELL] = {0}, without_code[ET_CELL] = {0};
    uint64_t horizon = (uint64_t)self->gains.plan.horizon, pos = (uint64_t)kinds->frame->pos + span.offset;
    const uint64_t *backs = kinds->backs + span.offset;
    for (uint64_t i = 0, context = span.context; i < span.count; i++, context += span.step) {
        size_t token = sight_of(backs[i] >> 1, horizon, context);
        size_t ngram = sight_of(et_context_for_ngram(&self->ngrams, pos + i, context), horizon, context);
        et_add_to_cell(backs[i] ? cells[token][ngram][backs[i] & 1] : without_code, gains[i], 1);
    }
    add_weighted(sums, ET_NO_CODE, without_code, span.weight);
    for (size_t token = 0; token < SIGHTS; token++)
        for (size_t ngram = 0; ngram < SIGHTS; ngram++)
            for (size_t is_frequent = 0; is_frequent < 2; is_frequent++) {
                const double *cell = cells[token][ngram][is_frequent];
                add_weighted(sums, ET_SEEN_WITHIN + token, cell, span.weight);
                add_weighted(sums, ET_NGRAM_WITHIN + ngram, cell, span.weight);
                add_weighted(sums, is_frequent ? ET_FREQUENT : ET_RARE, cell, span.weight);
            }
}

static void add_by_class(const frame_kinds *kinds, const double *gains, et_known_span span, double *sums)
{
    double cells[ET_SUBSETS][ET_CELL] = {0};
    for (size_t i = 0; i < span.count; i++)
        et_add_to_cell(cells[kinds->classes[span.offset + i]], gains[i], 1);
    for (size_t subset = ET_WORD_START; subset < ET_SUBSETS; subset++)
        add_weighted(sums, subset, cells[subset], span.weight);
}

static void move_to_frame(et_gain_summing *self, const et_frame *frame)
{
    bool is_same_document = self->documents && frame->doc == self->open_doc;
    if (!is_same_document || frame->pos != self->open_end)
        self->last_shape = ET_NOTHING_KNOWN;
    self->documents += !is_same_document;
    self->open_doc = frame->doc;
    self->open_end = frame->pos + frame->length;
}

bool et_merge_kinds(et_gain_summing *self, et_work *work)
{
    const et_gain_partial *own = work->partial;
    const double *gains = own->gains.at;
    bool is_spelled = self->gains.text.speller.source;
    frame_kinds kinds;
    for (size_t i = 0, first = 0, next = 0; i < work->frame_count; first += work->frames[i++].length) {
        kinds.frame = &work->frames[i];
        move_to_frame(self, kinds.frame);
        double *sums = et_frame_sums(work, kinds.frame, 0, ET_FIRST_GAIN_BIN);
        if (!sums || !look_back(self, own->codes.at + first, &kinds))
            return false;
        et_add_ngrams(&self->ngrams, kinds.frame, own->codes.at + first);
        if (is_spelled)
            classify(self, own->shapes.at + first, &kinds);
        for (; next < own->spans.count && own->spans.at[next].frame == i; next++) {
            et_known_span span = own->spans.at[next];
            add_by_code(self, &kinds, gains, span, sums);
            if (is_spelled)
                add_by_class(&kinds, gains, span, sums);
            gains += span.count;
        }
    }
    return true;
}
