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

static inline void add_gain(double *sums, et_subset subset, double weighted_gain, double weight)
{
    double *cell = sums + et_subset_column(subset);
    cell[ET_CELL_SUM] += weighted_gain;
    cell[ET_CELL_COUNT] += weight;
}

static void add_span(const et_gain_summing *self, const frame_kinds *kinds, const double *gains,
                     et_known_span span, double *restrict sums)
{
    uint64_t horizon = (uint64_t)self->gains.plan.horizon, context = span.context;
    bool is_spelled = self->gains.text.speller.source;
    for (size_t i = span.offset; i < span.offset + span.count; i++, context += span.step) {
        double gain = span.weight * *gains++;
        if (is_spelled)
            add_gain(sums, kinds->classes[i], gain, span.weight);
        if (!kinds->backs[i]) {
            add_gain(sums, ET_NO_CODE, gain, span.weight);
            continue;
        }
        uint64_t distance = kinds->backs[i] >> 1;
        uint64_t needed = et_context_for_ngram(&self->ngrams, (uint64_t)kinds->frame->pos + i, context);
        add_gain(sums, ET_SEEN_WITHIN + (distance > horizon) + (distance > context), gain, span.weight);
        add_gain(sums, ET_NGRAM_WITHIN + (needed > horizon) + (needed > context), gain, span.weight);
        add_gain(sums, ET_RARE - (kinds->backs[i] & 1), gain, span.weight);
    }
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
    frame_kinds kinds;
    for (size_t i = 0, first = 0, next = 0; i < work->frame_count; first += work->frames[i++].length) {
        kinds.frame = &work->frames[i];
        move_to_frame(self, kinds.frame);
        double *sums = et_frame_sums(work, kinds.frame, 0, ET_FIRST_GAIN_BIN);
        if (!sums || !look_back(self, own->codes.at + first, &kinds))
            return false;
        et_add_ngrams(&self->ngrams, kinds.frame, own->codes.at + first);
        if (self->gains.text.speller.source)
            classify(self, own->shapes.at + first, &kinds);
        for (; next < own->spans.count && own->spans.at[next].frame == i; next++) {
            add_span(self, &kinds, gains, own->spans.at[next], sums);
            gains += own->spans.at[next].count;
        }
    }
    return true;
}
