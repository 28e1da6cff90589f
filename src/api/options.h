/* Reading an analysis's options. Every function takes NULL for no options. */
#ifndef ET_API_OPTIONS_H
#define ET_API_OPTIONS_H

#include <earlytok/analysis.h>

/* Refuses any option but "threads", "confidence" and those in the space-separated list. */
int et_options_allow(const et_options *options, const char *names, et_error *error);

/* A copy with the progress callback, "threads", "confidence" and the listed options, for an analysis that
 * calls another. NULL when memory is short. */
et_options *et_options_subset(const et_options *options, const char *names);

/* NULL if the option is not set. */
const char *et_option_text(const et_options *options, const char *name);

/* These leave *value as it is when the option is not set. A number may end in %, which divides it by 100. */
int et_option_integer(const et_options *options, const char *name, int64_t least, int64_t most,
                      int64_t *value, et_error *error);
int et_option_number(const et_options *options, const char *name, double least, double most, double *value,
                     et_error *error);

/* The level of intervals, 0.95 by default, and the number of threads, by default one a processor. Call
 * et_options_allow first, which checks both. */
double et_option_confidence(const et_options *options);
int et_option_threads(const et_options *options);

/* Calls the progress callback, if there is one, and fails if that cancels. */
int et_options_progress(const et_options *options, double fraction, et_error *error);

#endif
