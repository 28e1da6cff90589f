/* What a view would leave of a result's figures. */
#ifndef ET_RESULT_FIGURE_H
#define ET_RESULT_FIGURE_H

#include "result/result.h"

/* Whether the figures that a view applies to have points, but none within x. If so, they lie within drawn. */
bool et_misses_every_point(const et_result *result, et_limits x, et_limits *drawn);

#endif
