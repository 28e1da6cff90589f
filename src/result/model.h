/* What a result holds, for the formats. Text other than a cell's has been through et_put_visible. */
#ifndef ET_RESULT_MODEL_H
#define ET_RESULT_MODEL_H

#include "base/vector.h"
#include "result/result.h"

typedef ET_VECTOR(const char *) et_sentences;

struct et_table {
    et_result *owner;
    const char *name, *title, *path;
    et_column *columns;
    size_t column_count;
    bool *is_kept; /* for each of the columns that it was given */
    size_t given_count;
    bool leads, is_folded;
    ET_VECTOR(et_cell) cells; /* Row after row. A null cell has no text and a NaN number. */
};

typedef struct et_series {
    const char *name;
    size_t colour;
    et_stroke stroke;
    ET_VECTOR(et_point) points;
} et_series;

typedef struct et_figure_mark {
    double x;
    const char *label;
    bool is_minor;
} et_figure_mark;

struct et_figure {
    et_result *owner;
    const char *name;
    et_figure_style style;
    et_view view;
    bool leads;
    ET_VECTOR(et_series) series; /* steps and bars are one series */
    ET_VECTOR(et_figure_mark) marks;
};

/* Something on the first screen. One of the two is set. */
typedef struct et_exhibit {
    const et_table *table;
    const et_figure *figure;
} et_exhibit;

struct et_result {
    const char *command, *title;
    const char *key; /* a section's name in its parent */
    et_result *parent;
    et_outcome outcome;
    bool is_generated; /* some run scored a model's own output */
    et_sentences said[ET_METHOD + 1];
    bool wants_images[ET_IMAGE_FORMATS]; /* of each figure in a folder, beside its SVG */
    ET_VECTOR(et_table *) tables;
    ET_VECTOR(et_figure *) figures;
    ET_VECTOR(struct et_quote *) quotes;
    ET_VECTOR(et_result *) sections;
    ET_VECTOR(et_exhibit) exhibits; /* a section's have moved to its parent */
    ET_VECTOR(char *) texts;        /* owns every string above */
    bool is_short_of_memory;
};

static inline const char *et_result_scored(const et_result *result)
{
    return result->is_generated ? "generated" : "text";
}

/* Tables and figures in the order that people meet them, sections first. NULL past the last. */
et_table *et_table_at(const et_result *result, size_t index);
et_figure *et_figure_at(const et_result *result, size_t index);

/* For a format that is written from one table. NULL, and a null cell, if there is none. */
const et_table *et_find_table(const et_result *result, const char *name);
et_cell et_table_cell(const et_table *table, size_t row, const char *key);

size_t et_table_row_count(const et_table *table);
const et_cell *et_table_row(const et_table *table, size_t row);
/* Whether people would see any of it. */
bool et_table_is_visible(const et_table *table);
bool et_cell_is_null(et_cell cell);
bool et_figure_is_empty(const et_figure *figure);

/* Makes the result the owner of text, which is NULL if it could not be allocated. That gives "". */
const char *et_keep(et_result *result, char *text);
/* A copy of text, made visible, that the result owns. NULL gives "". */
const char *et_keep_visible(et_result *result, const char *text);
/* Remembers a failed allocation. Returns succeeded. */
bool et_allocated(et_result *result, bool succeeded);
void et_table_free(et_table *table);
void et_figure_free(et_figure *figure);
void et_quote_free(struct et_quote *quote);

#endif
