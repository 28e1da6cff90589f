/* The check that two runs are on one text. A scan makes it once for a pair, however many analyses rely on it.
 *
 * Runs of tools that differ in their first token are shifted to fit, and documents with other ids are paired
 * by their tokens. Any others that do not fit are refused, with the keys that would align them if there are
 * any.
 */
#ifndef ET_ANALYSIS_COMMON_SAME_TEXT_H
#define ET_ANALYSIS_COMMON_SAME_TEXT_H

#include "analysis/common/agreement.h"
#include "analysis/common/loss_unit.h"
#include "scan/scan.h"

typedef struct et_text_check {
    et_agreeing pair;
    bool may_be_sample; /* it was asked for only as that of a further run */
    bool has_shifted;   /* the second run, which it does once at most */
    bool is_other_text; /* why it refused, when no shift or preset mends the pair */
} et_text_check;

/* Unless by_tokens, it goes by the losses, and reads the tokens only if those disagree. */
const et_text_check *et_add_text_check(et_scan *scan, size_t reference, size_t dump, bool by_tokens,
                                       et_error *error);

/* Refuses runs without context, and has the accumulator rely on checks of its second run against its first,
 * and of any further runs against its second, unless the scan has a check of them against its first. */
int et_require_same_text(et_accumulator *accumulator, et_error *error);

/* Whether one of those checks found another text. */
bool et_is_on_other_text(const et_accumulator *accumulator);

/* Whether two runs must be paired by their bytes (common/common_text.h), and can be. They must if they have
 * other tokenizers, or if a check of them has found other tokens, perhaps far into the text. */
int et_pair_by_bytes(et_scan *scan, size_t first, size_t second, bool *is_by_bytes, et_error *error);

/* Sets *unit to bits per byte if the runs pair by bytes. Refuses one that lacks the bytes for that unit. */
int et_settle_pair_unit(et_scan *scan, size_t first, size_t second, et_loss_unit *unit, et_error *error);

/* Whether the accumulator was refused because its first two runs have other tokens, and they give their
 * bytes. */
bool et_may_pair_by_bytes_instead(const et_accumulator *accumulator);

/* As et_require_same_text, where the first two runs are paired by bytes. A further run is checked against the
 * one whose tokenizer it has. */
int et_require_own_tokens(et_accumulator *accumulator, et_error *error);

/* The share of a run's tokens that the other may lack before a verdict says so, and a gate cannot pass. */
#define ET_MOST_UNPAIRED 0.01

static inline double et_unpaired_share(const et_run *run, double paired)
{
    return ((double)run->facts.selected - paired) / (double)run->facts.selected;
}

#endif
