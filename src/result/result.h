/* The result model that analyses fill and every output format is written from.
 *
 * Building never fails visibly: when memory runs short the result remembers it, later calls do nothing (they
 * accept NULL), and et_result_finish reports it. All text is copied, and is plain: the formats escape it.
 */
#ifndef ET_RESULT_RESULT_H
#define ET_RESULT_RESULT_H

#include "base/vector.h"
#include "io/image.h"

#include <earlytok/result.h>
#include <math.h>
#include <stdbool.h>

typedef struct et_table et_table;
typedef struct et_figure et_figure;

/* command goes into the JSON; title heads the page or the section. */
et_result *et_result_new(const char *command, const char *title);

/* Returns result; or, if status is not 0 or memory ran short, frees it and returns NULL with error set. */
et_result *et_result_finish(et_result *result, int status, et_error *error);

void et_result_set_outcome(et_result *result, et_outcome outcome);

/* Says that a run scored a model's own output. et_result_finish then puts that in the verdict and all titles.
 */
void et_result_mark_generated(et_result *result);

/* Makes section a part of result, which then owns it. Its JSON goes under key, and its tables and figures are
 * named "key_name". Its findings and methods join the result's own. */
void et_result_add_section(et_result *result, const char *key, et_result *section);

typedef enum et_voice {
    ET_VERDICT, /* the answer, shown first; JSON "verdict", joined with spaces */
    ET_NOTE,    /* how to read the tables, shown after them; JSON "notes" */
    ET_FINDING, /* about the input; JSON "findings". Text and CSV leave these to the caller, for stderr */
    ET_METHOD   /* joined into the methods paragraph that ends a result with sections; JSON "methods" */
} et_voice;

/* Adds whole sentences. A repeat of earlier ones is dropped. */
void et_say(et_result *result, et_voice voice, const char *format, ...) ET_PRINTF(3);

/* For a result whose answer is that of a section: this moves the section's verdict to it. */
void et_lift_verdict(et_result *result, et_result *section);
bool et_has_verdict(const et_result *result);

/* How people see a column. CSV and JSON always have every column, with every digit. */
typedef enum et_kind {
    ET_TEXT,
    ET_COUNT, /* 189,276 */
    ET_INDEX, /* 1024: a context, window or step */
    ET_NATS,  /* 0.1542 */
    ET_PPL,   /* 17.233 */
    ET_SHARE, /* 0.731 as 73.1% */
    ET_REAL,  /* four significant digits; a column of whole numbers is shown as counts */
    ET_FLAG,  /* 0 or 1: no or yes; false or true in JSON */
    ET_LOW,   /* with the ET_HIGH after it, one column "0.10 to 0.12", in the last visible kind before it */
    ET_HIGH
} et_kind;

typedef struct et_column {
    const char *key;   /* for CSV and JSON. Dots nest in JSON ("sliding.ppl") and become '_' in CSV */
    const char *label; /* for people; NULL hides the column from them. So does being null in every row */
    et_kind kind;
} et_column;

/* A column whose key is NULL is left out of its table. Each row still gives a cell for it, which is dropped.
 */
static inline const char *et_key_if(bool is_needed, const char *key)
{
    return is_needed ? key : NULL;
}

/* path says where the rows go in the JSON, and tables may share a part of it:
 *   "runs[]"          each row is an item of the list runs
 *   "runs[].bins[]"   the first column finds or adds the item of runs, and the rest is an item of its bins
 *   "terms{}"         the first column is a key in the object terms, and the rest is its value
 *   "fit"             the one row is the object fit; people see it as a list of labels and values
 *   ""                likewise, at the top level
 * columns is copied with its keys and labels, so it may be made at run time. name is a word for files and
 * --table. A table with no rows is not shown to people. */
et_table *et_add_table_of(et_result *result, const char *name, const char *title, const char *path,
                          const et_column *columns, size_t count);
/* The same, with all the columns of an array. */
#define et_add_table(result, name, title, path, columns)                                                     \
    et_add_table_of(result, name, title, path, columns, ET_LENGTH(columns))

/* Null is NULL for text, and NaN or infinity for a number. */
typedef struct et_cell {
    const char *text;
    double number;
    const char *mark; /* a constant that people see before the number, such as "~"; may be NULL */
} et_cell;

#define ET_T(value) ((et_cell){.text = (value)})
#define ET_N(value) ((et_cell){.number = (double)(value)})

/* count must be the number of columns that the table was given. */
void et_add_cells(et_table *table, const et_cell *cells, size_t count);
#define et_add_row(table, ...)                                                                               \
    et_add_cells(table, (et_cell[]){__VA_ARGS__}, sizeof((et_cell[]){__VA_ARGS__}) / sizeof(et_cell))

/* Marks a table as detail. A page folds it away, and a terminal only names it, for --table. */
void et_fold_table(et_table *table);

typedef enum et_plot {
    ET_LINES,     /* a line a series, in a band from low to high */
    ET_WATERFALL, /* labelled steps of height y, each starting where the last ended; the last is the total */
    ET_BARS       /* labelled horizontal bars of length y, with whiskers from low to high */
} et_plot;

typedef struct et_figure_style {
    et_plot plot;
    const char *title, *x_label, *y_label;
    bool log_x; /* base 2 */
    bool log_y;
    bool is_over_time;   /* x is not a number of tokens, so an et_view leaves it alone */
    bool is_sketched;    /* a terminal draws it too, in characters; for lines and waterfalls */
    const char *caption; /* what the figure shows, for a newcomer; may be NULL */
} et_figure_style;

typedef struct et_point {
    double x, y;
    double low, high;  /* of y; NaN for no interval */
    const char *label; /* names a step or bar; on a line, describes x for the value shown on hover */
    bool is_estimate;  /* drawn hollow, and explained in the legend */
    bool follows_gap;  /* no line joins it to the point before */
} et_point;

et_figure *et_add_figure(et_result *result, const char *name, const et_figure_style *style);
typedef enum et_stroke {
    ET_SOLID,
    ET_DASHED,
    ET_FITTED, /* a line with no markers, as its points were never observed */
    ET_LOOSE   /* markers that no line joins */
} et_stroke;

/* Series with the same colour number share a colour. */
void et_add_series(et_figure *figure, const char *name, size_t colour, et_stroke stroke);
/* Changes the colour of the series that was started at that index. */
void et_set_colour(et_figure *figure, size_t series, size_t colour);
/* Adds to the last series, or to the steps or bars. A point whose y is NaN is left out, except that a step
 * keeps its row, with no bar. */
void et_add_point(et_figure *figure, et_point point);
/* A labelled vertical rule, or with is_minor a short tick on the x axis, as for each head's reach. Minor
 * marks that share a label have one entry in the legend. No mark stretches the axis: a rule that lies off it
 * is told in the legend. */
void et_add_mark(et_figure *figure, double x, const char *label, bool is_minor);

/* The figure of that name in the result or its sections, or for NULL the first. NULL if there is none. */
et_figure *et_find_figure(const et_result *result, const char *name);

/* The ends of an axis. NaN leaves an end to the data. */
typedef struct et_limits {
    double low, high;
} et_limits;

/* How the user wants to see lines that run over contexts or windows. */
typedef struct et_view {
    bool is_linear; /* in x */
    et_limits x, y;
} et_view;

#define ET_WHOLE_VIEW ((et_view){.x = {NAN, NAN}, .y = {NAN, NAN}})

/* Applies view to every such figure, and drops the points outside view.x. */
void et_set_view(et_result *result, et_view view);

/* Has the result's folder hold each figure in this format too. */
void et_want_images(et_result *result, et_image_format format);

/* Moves a table or a figure to the first screen, after the verdict, in the order of the calls. If it belongs
 * to a section, that is the first screen of the whole report, which it joins when the section does. Its name
 * and its place in the JSON do not change. */
void et_lead_with_table(et_table *table);
void et_lead_with_figure(et_figure *figure);

#endif
