#include "scores/slopes.h"

#include "base/number.h"
#include "base/text.h"
#include "formats/format.h"

#include <math.h>
#include <stdlib.h>

int et_parse_slopes(const char *list, et_doubles *slopes, et_error *error)
{
    static const char gaps[] = ",; \t\r\n[]()";
    for (const char *at = list + strspn(list, gaps), *end; *at; at = end + strspn(end, gaps)) {
        double slope = 0;
        end = at + strcspn(at, gaps);
        if (et_parse_number(at, end, '.', &slope) != end || !(slope >= 0) || isinf(slope)) {
            et_fail(error, "'%.*s' in --slopes is not a slope", (int)ET_MIN(end - at, 40), at);
            return et_remedy(error, "give numbers of 0 or more, such as 0.5,0.25,0.125");
        }
        if (!et_push(slopes, slope))
            return et_fail_memory(error);
    }
    return 0;
}

bool et_record_slopes(const char *list, et_recorded_slopes *recorded)
{
    et_doubles slopes = {0};
    et_error ignored;
    bool may_be_cut = strlen(list) >= ET_ATTRIBUTE_SIZE - 1;
    bool is_list = !may_be_cut && !et_parse_slopes(list, &slopes, &ignored);
    bool fits = is_list && slopes.count && slopes.count <= ET_MOST_RECORDED_SLOPES;
    if (fits) {
        recorded->count = slopes.count;
        memcpy(recorded->at, slopes.at, slopes.count * sizeof *slopes.at);
    }
    free(slopes.at);
    return fits;
}

void et_spell_slopes(const et_recorded_slopes *recorded, char *text, size_t size)
{
    *text = '\0';
    for (size_t i = 0; i < recorded->count; i++)
        et_append(text, size, "%s%.15g", i ? "," : "", recorded->at[i]);
}
