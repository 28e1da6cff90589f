#include "scores/published/cells.h"

#include "scores/column_names.h"
#include "scores/published/heading.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_ROWS = 1000000 };

const char *const et_table_column_names[ET_OTHER_COLUMN] = {"model", "window", "stride", "ppl",
                                                            "train_length"};

et_table_column et_table_column_named(const char *name)
{
    static const char *const spellings[ET_OTHER_COLUMN] = {"model", "window", "stride", "ppl perplexity",
                                                           "trainlength traininglength trainedat"};
    et_table_column column = 0;
    while (column < ET_OTHER_COLUMN && !et_is_among(name, spellings[column]))
        column++;
    return column;
}

static int refuse_cell(const et_cell_reader *reader, et_span cell, et_table_column column, const char *remedy)
{
    et_fail(reader->error, "'%.*s' is not a valid %s", ET_SHOW_SPAN(cell), et_table_column_names[column]);
    return et_remedy(reader->error, "%s", remedy);
}

bool et_is_vacant(et_span cell)
{
    double number = 0;
    return et_span_is_one_of(cell, "- -- --- \u2013 \u2014 \u2212 oom") ||
           (et_span_number(cell, '.', &number) && isnan(number));
}

static bool take_prefix(et_span *text, const char *prefix)
{
    if (!et_span_starts_with(*text, prefix))
        return false;
    *text = et_span_trim((et_span){text->at + strlen(prefix), text->length - strlen(prefix)});
    return true;
}

static bool take_suffix(et_span *text, const char *suffix)
{
    size_t length = strlen(suffix);
    if (text->length < length || memcmp(text->at + text->length - length, suffix, length) != 0)
        return false;
    *text = et_span_trim((et_span){text->at, text->length - length});
    return true;
}

/* Papers set their best figure in bold, which in Markdown is not a mark. */
static et_span without_emphasis(et_span cell)
{
    for (et_span inner = cell; take_prefix(&inner, "*") && take_suffix(&inner, "*");)
        cell = inner;
    return cell;
}

/* Takes the marks off both ends of a figure, and returns the gravest. */
static et_cell_mark take_marks(et_span *cell)
{
    static const struct {
        const char *sign;
        et_cell_mark mark;
    } signs[] = {{"\\", ET_UNMARKED},         {"$", ET_UNMARKED},
                 {"*", ET_MARKED_SAMPLED},    {"\u2020", ET_MARKED_FEWER_SEEDS},
                 {"~", ET_MARKED_ESTIMATE},   {"\u2248", ET_MARKED_ESTIMATE},
                 {">", ET_MARKED_BOUND},      {"<", ET_MARKED_BOUND},
                 {"\u2265", ET_MARKED_BOUND}, {"\u2264", ET_MARKED_BOUND},
                 {"\u226b", ET_MARKED_BOUND}};
    if (memchr(cell->at, '<', cell->length) && memchr(cell->at, '>', cell->length))
        return ET_UNMARKED; /* a tag of HTML, which is no bound */
    et_cell_mark mark = take_suffix(cell, "+") ? ET_MARKED_BOUND : ET_UNMARKED;
    for (size_t before = SIZE_MAX; cell->length < before;) {
        before = cell->length;
        for (size_t i = 0; i < ET_LENGTH(signs); i++)
            if (take_prefix(cell, signs[i].sign) || take_suffix(cell, signs[i].sign))
                mark = ET_MAX(mark, signs[i].mark);
    }
    bool has_failed =
        et_span_is_one_of(*cell, "oom oot timeout fail failed diverged div inf infinity \u221e");
    return has_failed ? ET_MARKED_FAILED : mark;
}

/* As in "measured", "fewer seeds" and "sampled, fewer seeds". */
static et_cell_mark mark_of_status(et_span status)
{
    if (et_span_starts_with(status, "estimated"))
        return ET_MARKED_ESTIMATE;
    if (take_suffix(&status, "fewer seeds"))
        return ET_MARKED_FEWER_SEEDS;
    if (et_span_is_one_of(status, "sampled"))
        return ET_MARKED_SAMPLED;
    return !status.length || et_span_is_one_of(status, "measured") ? ET_UNMARKED : ET_MARKED_UNMEASURED;
}

int et_read_perplexity(et_cell_reader *reader, et_span cell, et_span status, et_perplexity_row *row)
{
    et_span figure = without_emphasis(cell);
    et_cell_mark own = take_marks(&figure), stated = mark_of_status(status);
    row->mark = ET_MAX(own, stated);
    row->ppl = NAN;
    if (row->mark > ET_MARKED_SAMPLED || et_is_vacant(figure))
        return 0;
    if (!reader->point)
        reader->point = et_span_point(figure);
    if (et_span_number(figure, reader->point, &row->ppl) && row->ppl >= 1 && !isinf(row->ppl))
        return 0;
    return refuse_cell(reader, cell, ET_PPL_COLUMN,
                       "give a perplexity of 1 or more, or leave the cell empty");
}

int et_read_tokens(const et_cell_reader *reader, et_span cell, et_table_column column, int64_t *length)
{
    if (column == ET_TRAINING_COLUMN && et_is_vacant(cell))
        return 0;
    if (et_parse_tokens(cell, length))
        return 0;
    return refuse_cell(
        reader, cell, column,
        "give a whole number of tokens; nonoverlapping rows have a stride equal to the window");
}

/* Markdown writes llama3:8b as llama3\:8b. */
static void drop_escapes(char *name)
{
    char *kept = name;
    for (const char *next = name; *next; next++) {
        next += *next == '\\' && next[1] && strchr("\\`*_[]{}~$#:.", next[1]);
        *kept++ = *next;
    }
    *kept = '\0';
}

int et_add_perplexity(const et_cell_reader *reader, et_span model, et_perplexity_row row)
{
    if (reader->rows->count == MOST_ROWS)
        return et_fail(reader->error, "the table has more than %d rows", MOST_ROWS);
    if (!model.length)
        return refuse_cell(reader, model, ET_MODEL_COLUMN, "name the model in every row");
    row.model = strndup(model.at, model.length);
    if (row.model)
        drop_escapes(row.model);
    if (row.model && et_push(reader->rows, row))
        return 0;
    free(row.model);
    return et_fail_memory(reader->error);
}
