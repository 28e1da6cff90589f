#include "scores/sections.h"

#include "base/text.h"

#define DIGITS "0123456789"

enum { MANY_SECTIONS = 32 }; /* so many unrelated names are titles, not models or splits */

/* What the sections' names have in common, once digits and separators are left out. */
typedef struct series {
    char stem[ET_NAME_SIZE]; /* of the first */
    bool is_numbered;        /* all have that stem */
    bool is_nested;
} series;

static void find_stem(et_span name, char stem[ET_NAME_SIZE])
{
    size_t count = 0;
    for (size_t i = 0; i < name.length && count + 1 < ET_NAME_SIZE; i++)
        if (!strchr(DIGITS "_-. ", name.at[i]))
            stem[count++] = name.at[i];
    stem[count] = '\0';
}

static series study_names(const et_sections *sections)
{
    series names = {.is_numbered = true};
    find_stem(sections->names[0], names.stem);
    for (size_t i = 1; i < sections->count; i++) {
        char other[ET_NAME_SIZE];
        find_stem(sections->names[i], other);
        names.is_numbered &= !strcmp(names.stem, other);
        names.is_nested |= strchr(other, '/') != NULL;
    }
    return names;
}

static bool look_like_documents(const et_sections *sections, const series *names)
{
    static const char *const folders[] = {"docs/",    "documents/", "sequences/",
                                          "samples/", "texts/",     "books/"};
    if (names->is_nested)
        return false;
    for (size_t i = 0; i < ET_LENGTH(folders); i++)
        if (et_find_in_any_case(sections->first_lead, folders[i]))
            return true;
    if (!names->is_numbered)
        return sections->count >= MANY_SECTIONS;
    return !*names->stem || et_is_one_of(names->stem, "arr article book d doc document example item row "
                                                      "sample sentence seq sequence text");
}

/* Floats that would pass for rows of scores. */
static int refuse_lookalike(const char *path, et_error *error)
{
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    if (et_is_one_of(name, "predictions logits")) {
        et_fail(error, "'%s' holds a value for every word of the vocabulary, not a score for each token",
                path);
        return et_remedy(error, "save the log-probability of each target token as logprob");
    }
    if (!et_is_one_of(name, "block0_values block1_values values_block_0 values_block_1"))
        return 0;
    et_fail(error, "this is a pandas store, which keeps its columns in blocks of its own");
    return et_remedy(error, "save the data frame with to_csv, or pass it to earlytok.convert in Python");
}

/* A shard may hold just one document's section. */
static bool is_lone_document(const et_sections *sections, const series *names, const char *named_scores)
{
    const char *path = sections->first_lead;
    bool is_in_folder = !sections->leads_by_type && strchr(path, '/') && !strchr(named_scores, '/');
    return is_in_folder && look_like_documents(sections, names) && strpbrk(path, DIGITS);
}

int et_judge_sections(const et_sections *sections, const et_keys *keys, et_section_kind *kind,
                      et_error *error)
{
    if (sections->leads_by_type && refuse_lookalike(sections->first_lead, error))
        return -1;
    series names = study_names(sections);
    const char *named_scores = et_named_scores(keys);
    bool has_star = strchr(named_scores, '*');
    if (sections->count == 1) {
        *kind = has_star || is_lone_document(sections, &names, named_scores) ? ET_SECTIONS_NAMED
                                                                             : ET_SECTIONS_JOIN;
        return 0;
    }
    bool are_parts = names.is_numbered && et_is_one_of(names.stem, "batch block chunk part rank shard");
    if (keys->rows ? keys->rows == ET_ROWS_STREAM : are_parts) {
        *kind = ET_SECTIONS_JOIN;
        return 0;
    }
    /* numpy.savez numbers the arrays that it is given without names. */
    *kind = strcmp(names.stem, "arr") == 0 ? ET_SECTIONS_COUNTED : ET_SECTIONS_NAMED;
    if (keys->rows || has_star || look_like_documents(sections, &names))
        return 0;
    /* Folders named for models, splits or checkpoints must not be averaged as if they were documents. */
    et_fail(error, "%zu arrays could hold the scores, such as '%s' and '%s'", sections->count,
            sections->first_lead, sections->second_lead);
    return et_remedy(error, "choose with nll=PATH or logprob=PATH, where * can stand for each document's "
                            "name, or add rows=documents if each array is a document");
}
