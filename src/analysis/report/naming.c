#include "analysis/report/naming.h"

#include "analysis/common/models.h"
#include "base/text.h"

typedef enum name_source { MODEL_NAME, SHARED_START, RUN_NAME } name_source;

/* The whole words that all of a contender's runs' names start with: "gpt2" for gpt2_w64 and gpt2_w512. */
static size_t count_shared_start(const et_roster *roster, const et_entrant *one)
{
    size_t length = et_stem_length(one->name, one->protocol.window);
    for (const et_entrant *run = roster->at; run < roster->end; run++) {
        if (run->place.contender != one->place.contender)
            continue;
        while (length && (strncmp(run->name, one->name, length) != 0 || !et_ends_word(run->name, length) ||
                          !et_ends_word(one->name, length)))
            length--;
    }
    return length;
}

static const et_entrant *find_namesake(const et_roster *roster, size_t contender)
{
    const et_entrant *namesake = NULL;
    for (const et_entrant *run = roster->at; run < roster->end; run++)
        if (run->place.contender == contender &&
            (!namesake || et_outnames(run->dump, run->protocol.window, namesake->protocol.window)))
            namesake = run;
    return namesake;
}

/* Empty where that source has none. */
static et_name name_from(const et_roster *roster, size_t contender, name_source source)
{
    const et_entrant *run = find_namesake(roster, contender);
    et_name name = {""};
    if (source == RUN_NAME)
        et_format_into(name.text, sizeof name.text, "%s", run->name);
    else if (source == SHARED_START)
        et_format_into(name.text, sizeof name.text, "%.*s", (int)count_shared_start(roster, run), run->name);
    else if (et_goes_by_model(run->dump))
        et_format_into(name.text, sizeof name.text, "%s", run->dump->metadata.model);
    return name;
}

static bool is_taken(const et_roster *roster, const et_name *names, size_t contender)
{
    for (size_t other = 0; other < roster->contenders; other++)
        if (other != contender && strcmp(names[other].text, names[contender].text) == 0)
            return true;
    return false;
}

et_name *et_name_contenders(const et_roster *roster, et_arena *arena)
{
    size_t count = roster->contenders;
    et_name *names = et_arena_take(arena, count, sizeof *names);
    et_name *earlier = et_arena_take(arena, count, sizeof *earlier);
    if (!names || !earlier)
        return NULL;
    for (size_t contender = 0; contender < count; contender++)
        names[contender] = name_from(roster, contender, MODEL_NAME);
    for (name_source source = SHARED_START; source <= RUN_NAME; source++) {
        memcpy(earlier, names, count * sizeof *names);
        for (size_t contender = 0; contender < count; contender++)
            if (!*earlier[contender].text || is_taken(roster, earlier, contender))
                names[contender] = name_from(roster, contender, source);
    }
    return names;
}
