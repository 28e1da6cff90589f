/* What it means that a file has a set of arrays under each of many names. */
#ifndef ET_SCORES_SECTIONS_H
#define ET_SCORES_SECTIONS_H

#include "scores/keys.h"

/* Tells documents from the parts of one stream, and refuses sections that may be separate runs. */
int et_judge_sections(const et_sections *sections, const et_keys *keys, et_section_kind *kind,
                      et_error *error);

#endif
