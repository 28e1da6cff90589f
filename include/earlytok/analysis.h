/* The analyses. Each does what the command of the same name does and takes that command's options. */
#ifndef EARLYTOK_ANALYSIS_H
#define EARLYTOK_ANALYSIS_H

#include "dump.h"
#include "result.h"

typedef struct et_options et_options;

/* NULL when memory is short. */
ET_API et_options *et_options_new(void);

/* Sets an option by its command-line name without the dashes: ("horizon", "64"), ("threads", "2"). Both
 * strings are copied. The analysis checks them, and refuses an option that it does not have. */
ET_API int et_options_set(et_options *options, const char *name, const char *value, et_error *error);

/* Called now and then while dumps are read, on the thread that called the analysis. fraction is the share
 * of the current pass that is done. A result other than 0 cancels the analysis. */
typedef int (*et_progress)(void *user, double fraction);
ET_API void et_options_set_progress(et_options *options, et_progress progress, void *user);

/* Accepts NULL. */
ET_API void et_options_free(et_options *options);

/* The form of every analysis. options may be NULL. The caller frees the result with et_result_free; it does
 * not refer to the dumps. */
typedef et_result *et_analysis(et_dump *const *dumps, size_t count, const et_options *options,
                               et_error *error);

/* Perplexity of each dump. */
ET_API et_analysis et_ppl;
/* Loss by context for each dump, or in its place the option "measure". */
ET_API et_analysis et_curve;
/* Sliding-window against nonoverlapping perplexity for each model among the dumps. */
ET_API et_analysis et_windows;
/* Splits the gain of dumps[1] over dumps[0]. Further dumps supply losses at other contexts. */
ET_API et_analysis et_compare;
/* Checks each later dump against dumps[0], but for a split's extra runs; see et_result_outcome. */
ET_API et_analysis et_gate;
/* How far back each model's context still lowers its loss, and where it breaks. */
ET_API et_analysis et_reach;
/* Which tokens the long-range gain comes from. */
ET_API et_analysis et_tokens;
/* What was understood of each dump, and every finding. */
ET_API et_analysis et_check;
/* Every analysis that the dumps allow, for et_result_write_folder. */
ET_API et_analysis et_report;

/* These take no dumps. */

/* The runs that give a measured split. */
ET_API et_analysis et_plan;
/* ALiBi's slopes and each head's reach. */
ET_API et_analysis et_slopes;
/* The split from the published perplexities in the table that the option "file" names. */
ET_API et_analysis et_published;

#endif
