/* A split from published perplexities, with the figures that it rests on. */
#ifndef ET_RESULT_PUBLISHED_H
#define ET_RESULT_PUBLISHED_H

#include "analysis/split/published.h"
#include "result/result.h"

et_result *et_present_published(const et_published_split *split);

#endif
