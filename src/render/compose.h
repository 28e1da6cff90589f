/* Making one result's answer that of another, which is built from it. */
#ifndef ET_RENDER_COMPOSE_H
#define ET_RENDER_COMPOSE_H

#include "render/result.h"

bool et_has_verdict(const et_result *result);

/* Moves the verdict of section to result. */
void et_lift_verdict(et_result *result, et_result *section);

#endif
