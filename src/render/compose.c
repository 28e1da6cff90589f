#include "render/compose.h"

#include "render/model.h"

bool et_has_verdict(const et_result *result)
{
    return result && result->said[ET_VERDICT].count;
}

void et_lift_verdict(et_result *result, et_result *section)
{
    et_sentences *verdict = &section->said[ET_VERDICT];
    for (size_t i = 0; i < verdict->count; i++)
        et_say(result, ET_VERDICT, "%s", verdict->at[i]);
    verdict->count = 0;
}
