/* Whether runs share a tokenizer, and so whether their losses a token compare.
 *
 * The first tokens of each run decide, and tokenizer= only where those cannot: a fine-tuned model has its
 * original's tokenizer under another name. These functions read the start of each dump, once for a scan, so
 * call them before adding other accumulators.
 */
#ifndef ET_ANALYSIS_COMMON_TOKENIZERS_H
#define ET_ANALYSIS_COMMON_TOKENIZERS_H

#include "analysis/common/loss_unit.h"
#include "scan/scan.h"

/* The answer is yes where nothing speaks against it. */
int et_share_tokenizer(et_scan *scan, size_t first, size_t second, bool *is_shared, et_error *error);

/* By tokenizer= alone, so nothing is read. */
bool et_names_two_tokenizers(const et_dump *a, const et_dump *b);

/* Reads the start of a dump now, so that the other calls need not. */
int et_read_opening(et_scan *scan, size_t dump, et_error *error);

/* Sets *unit to bits per byte if the dumps do not all share a tokenizer, and otherwise leaves it as it is.
 * Refuses a dump that lacks the bytes for that unit. */
int et_settle_unit(et_scan *scan, et_dump_list dumps, et_loss_unit *unit, et_error *error);

/* For a dump in which some tokens, or all, turn out to lack their bytes. Returns -1. */
int et_refuse_missing_bytes(const et_dump *dump, et_error *error);

#endif
