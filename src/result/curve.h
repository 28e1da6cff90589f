/* Loss by context as tables and a figure. */
#ifndef ET_RESULT_CURVE_H
#define ET_RESULT_CURVE_H

#include "analysis/curve.h"
#include "result/phrase.h"
#include "result/runs.h"

/* The curse in one sentence, to stand under a figure of loss by context. */
#define ET_CURSE_CAPTION                                                                                     \
    "The early-token curse: the first tokens of every window have little context and so a high loss, and a " \
    "longer window can lower perplexity just by having fewer of them."

/* A line that starts below its own level seems to belie that sentence. Where its first point has few tokens,
 * this adds the reason to the caption, and returns true. */
bool et_excuse_low_start(et_phrase *caption, const char *name, double tokens);

/* Adds a point for the contexts from one to another. */
void et_add_stretch(et_figure *figure, int64_t from, int64_t to, et_estimate y);

/* Adds a curve's points, with their heights multiplied by scale. */
void et_add_curve_points(et_figure *figure, const et_loss_curve *curve, double scale);

/* Adds one rule for each different training length. */
void et_mark_training_lengths(et_figure *figure, const et_loss_curve *const *curves, size_t count,
                              const et_name *names);

/* ticked is the metadata of a run whose ALiBi heads get ticks on the figure, or NULL. */
et_result *et_present_curves(const et_loss_curve *const *curves, size_t count, const et_name *names,
                             const et_metadata *ticked);

#endif
