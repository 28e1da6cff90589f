/* The options that change only a result's figures: "axis", "range", "y-range" and "figures". */
#ifndef ET_API_FIGURE_OPTIONS_H
#define ET_API_FIGURE_OPTIONS_H

#include "api/options.h"
#include "result/result.h"

typedef struct et_figure_options {
    et_view view;
    bool wants_image[ET_IMAGE_FORMATS];
} et_figure_options;

int et_option_figures(const et_options *options, et_figure_options *figures, et_error *error);

/* Refuses a "range" that would leave the result's figures blank. Accepts a NULL result. */
int et_check_range(const et_options *options, const et_result *result, et_error *error);

/* Accepts a NULL result. */
void et_apply_figure_options(const et_figure_options *figures, et_result *result);

#endif
