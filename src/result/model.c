/* A result's text, sentences and sections. Tables and figures have files of their own. */
#include "result/model.h"

#include "base/assert.h"
#include "base/output.h"

#include <stdlib.h>
#include <string.h>

bool et_allocated(et_result *result, bool succeeded)
{
    result->is_short_of_memory |= !succeeded;
    return succeeded;
}

const char *et_keep(et_result *result, char *text)
{
    if (et_allocated(result, text && et_push(&result->texts, text)))
        return text;
    free(text);
    return "";
}

const char *et_keep_visible(et_result *result, const char *text)
{
    if (!text || !*text)
        return "";
    et_output visible = {0};
    et_put_visible(&visible, text, "");
    return et_keep(result, et_output_take(&visible));
}

et_result *et_result_new(const char *command, const char *title)
{
    et_result *result = calloc(1, sizeof *result);
    if (result) {
        result->command = et_keep_visible(result, command);
        result->title = et_keep_visible(result, title);
    }
    return result;
}

void et_result_free(et_result *result)
{
    if (!result)
        return;
    for (size_t i = 0; i < result->sections.count; i++)
        et_result_free(result->sections.at[i]);
    for (size_t i = 0; i < result->tables.count; i++)
        et_table_free(result->tables.at[i]);
    for (size_t i = 0; i < result->figures.count; i++)
        et_figure_free(result->figures.at[i]);
    for (size_t i = 0; i < result->quotes.count; i++)
        et_quote_free(result->quotes.at[i]);
    for (size_t i = 0; i < result->texts.count; i++)
        free(result->texts.at[i]);
    for (size_t i = 0; i < ET_LENGTH(result->said); i++)
        free((void *)result->said[i].at);
    free((void *)result->sections.at);
    free((void *)result->tables.at);
    free((void *)result->figures.at);
    free(result->exhibits.at);
    free((void *)result->quotes.at);
    free((void *)result->texts.at);
    free(result);
}

static bool is_whole(const et_result *result)
{
    if (!result || result->is_short_of_memory)
        return false;
    for (size_t i = 0; i < result->sections.count; i++)
        if (!is_whole(result->sections.at[i]))
            return false;
    return true;
}

void et_result_mark_generated(et_result *result)
{
    if (result)
        result->is_generated = true;
}

static void label_title(et_result *result, const char **title)
{
    *title = et_keep(result, et_new_text("%s%s(scored: generated)", *title, **title ? " " : ""));
}

/* A table or a figure may be shown without the verdict. */
static void label_generated(et_result *result)
{
    et_say(result, ET_VERDICT, "This is scored on generated tokens, so it is no perplexity on a given text.");
    label_title(result, &result->title);
    et_table *table;
    for (size_t i = 0; (table = et_table_at(result, i)); i++)
        label_title(result, &table->title);
    et_figure *figure;
    for (size_t i = 0; (figure = et_figure_at(result, i)); i++)
        label_title(result, &figure->style.title);
}

et_result *et_result_finish(et_result *result, int status, et_error *error)
{
    if (status == 0 && result && result->is_generated)
        label_generated(result);
    if (status == 0 && is_whole(result))
        return result;
    if (status == 0)
        et_fail_memory(error);
    et_result_free(result);
    return NULL;
}

void et_result_set_outcome(et_result *result, et_outcome outcome)
{
    if (result)
        result->outcome = outcome;
}

et_outcome et_result_outcome(const et_result *result)
{
    return result->outcome;
}

static void add_sentence(et_result *result, et_voice voice, const char *sentence)
{
    et_sentences *said = &result->said[voice];
    for (size_t i = 0; i < said->count; i++)
        if (strcmp(said->at[i], sentence) == 0)
            return;
    if (*sentence)
        et_allocated(result, et_push(said, sentence));
}

void et_say(et_result *result, et_voice voice, const char *format, ...)
{
    if (!result)
        return;
    et_output sentence = {0};
    va_list arguments;
    va_start(arguments, format);
    et_vprint(&sentence, format, arguments);
    va_end(arguments);
    if (et_allocated(result, !sentence.failed))
        add_sentence(result, voice, et_keep_visible(result, et_output_text(&sentence)));
    free(sentence.bytes.at);
}

const char *et_result_finding(const et_result *result, size_t index)
{
    const et_sentences *findings = &result->said[ET_FINDING];
    return index < findings->count ? findings->at[index] : NULL;
}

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

static const char *prefixed(et_result *section, const char *name)
{
    return et_keep(section, et_new_text("%s_%s", section->key, name));
}

static void lift_sentences(et_result *result, et_result *section, et_voice voice)
{
    for (size_t i = 0; i < section->said[voice].count; i++)
        add_sentence(result, voice, section->said[voice].at[i]);
    section->said[voice].count = 0;
}

static void add_exhibit(et_result *result, et_exhibit exhibit)
{
    while (result->parent)
        result = result->parent;
    et_allocated(result, et_push(&result->exhibits, exhibit));
}

void et_lead_with_table(et_table *table)
{
    if (!table || table->leads)
        return;
    table->leads = true;
    add_exhibit(table->owner, (et_exhibit){.table = table});
}

void et_lead_with_figure(et_figure *figure)
{
    if (!figure || figure->leads)
        return;
    figure->leads = true;
    add_exhibit(figure->owner, (et_exhibit){.figure = figure});
}

void et_result_add_section(et_result *result, const char *key, et_result *section)
{
    if (!result || !et_allocated(result, section && et_push(&result->sections, section))) {
        et_result_free(section);
        return;
    }
    ET_ASSERT(!section->parent);
    section->parent = result;
    result->is_generated |= section->is_generated;
    section->key = et_keep_visible(section, key);
    et_table *table;
    for (size_t i = 0; (table = et_table_at(section, i)); i++)
        table->name = prefixed(section, table->name);
    et_figure *figure;
    for (size_t i = 0; (figure = et_figure_at(section, i)); i++)
        figure->name = prefixed(section, figure->name);
    lift_sentences(result, section, ET_FINDING);
    lift_sentences(result, section, ET_METHOD);
    for (size_t i = 0; i < section->exhibits.count; i++)
        add_exhibit(result, section->exhibits.at[i]);
    section->exhibits.count = 0;
}

/* Counts *index down through the tables or figures of the sections, then the result's own. */
static void *find_part(const et_result *result, bool is_figure, size_t *index)
{
    for (size_t i = 0; i < result->sections.count; i++) {
        void *part = find_part(result->sections.at[i], is_figure, index);
        if (part)
            return part;
    }
    size_t count = is_figure ? result->figures.count : result->tables.count;
    if (*index < count)
        return is_figure ? (void *)result->figures.at[*index] : (void *)result->tables.at[*index];
    *index -= count;
    return NULL;
}

et_table *et_table_at(const et_result *result, size_t index)
{
    return result ? find_part(result, false, &index) : NULL;
}

et_figure *et_figure_at(const et_result *result, size_t index)
{
    return result ? find_part(result, true, &index) : NULL;
}

const char *et_result_table_name(const et_result *result, size_t index)
{
    const et_table *table = et_table_at(result, index);
    return table ? table->name : NULL;
}
