#include "analysis/report/naming.h"

#include "analysis/common/models.h"
#include "base/text.h"

typedef enum name_source { MODEL_NAME, SHARED_START, RUN_NAME } name_source;

static bool ends_word(const char *name, size_t length)
{
    return strchr("_-/. ", name[length]); /* which finds the end of the name too */
}

/* The length of a run's name without its window and what follows, as in _w512_s64. */
static size_t count_before_window(const et_entrant *run)
{
    char ending[32];
    et_format_into(ending, sizeof ending, "_w%lld", (long long)run->protocol.window);
    const char *found = strstr(run->name, ending);
    return found && ends_word(found, strlen(ending)) ? (size_t)(found - run->name) : strlen(run->name);
}

/* The whole words that all of a contender's runs' names start with: "gpt2" for gpt2_w64 and gpt2_w512. */
static size_t count_shared_start(const et_roster *roster, const et_entrant *first)
{
    size_t length = count_before_window(first);
    for (const et_entrant *run = roster->at; run < roster->end; run++) {
        if (run->place.contender != first->place.contender)
            continue;
        while (length && (strncmp(run->name, first->name, length) != 0 || !ends_word(run->name, length) ||
                          !ends_word(first->name, length)))
            length--;
    }
    return length;
}

/* Empty where that source has none. */
static et_name name_from(const et_roster *roster, size_t contender, name_source source)
{
    const et_entrant *first = roster->at;
    while (first->place.contender != contender)
        first++;
    const et_dump *dump = first->dump;
    for (const et_entrant *run = first; run < roster->end; run++)
        if (run->place.contender == contender && et_outnames(run->dump, dump))
            dump = run->dump;
    et_name name = {""};
    if (source == RUN_NAME)
        et_format_into(name.text, sizeof name.text, "%s", first->name);
    else if (source == SHARED_START)
        et_format_into(name.text, sizeof name.text, "%.*s", (int)count_shared_start(roster, first),
                       first->name);
    else if (et_goes_by_model(dump))
        et_format_into(name.text, sizeof name.text, "%s", dump->metadata.model);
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
