/* From the text of options to the typed ones of analyses. Every function takes NULL for no options. */
#ifndef ET_API_OPTIONS_H
#define ET_API_OPTIONS_H

#include "analysis/split/split.h"
#include "base/error.h"

#include <earlytok/analysis.h>

/* Refuses any option but "threads", "confidence" and those in the space-separated list. */
int et_options_allow(const et_options *options, const char *names, et_error *error);

/* NULL if the option is not set. */
const char *et_option_text(const et_options *options, const char *name);

/* Fails for the option's value. The remedy is as for printf. */
#define et_refuse_option(options, name, error, ...)                                                          \
    (et_fail(error, "--%s cannot be '%s'", name, et_option_text(options, name)),                             \
     et_remedy(error, __VA_ARGS__))

/* For an option that is one of two words, in any letter case. It is the usual one if it is not set. */
int et_option_either(const et_options *options, const char *name, const char *usual, const char *other,
                     bool *is_other, et_error *error);

/* These leave *value as it is when the option is not set. A number may end in %, which divides it by 100. */
int et_option_integer(const et_options *options, const char *name, int64_t least, int64_t most,
                      int64_t *value, et_error *error);
int et_option_number(const et_options *options, const char *name, double least, double most, double *value,
                     et_error *error);

/* A window or a horizon, likewise. */
int et_option_length(const et_options *options, const char *name, int64_t *value, et_error *error);

/* "bins", and for a split "horizon", "per" and "confidence" too. */
int et_option_bins(const et_options *options, et_bins *bins, et_error *error);
int et_option_split(const et_options *options, et_split_options *split, et_error *error);

/* "per", which is "token" or "byte". */
int et_option_unit(const et_options *options, et_loss_unit *unit, et_error *error);

/* "show": how many excerpts of each side, or 0. */
int et_option_show(const et_options *options, size_t *count, et_error *error);

/* The level of intervals, 0.95 by default; and the progress callback with the number of threads, by default
 * one a processor. Call et_options_allow first, which checks both. */
double et_option_confidence(const et_options *options);
et_scan_settings et_option_settings(const et_options *options);

#endif
