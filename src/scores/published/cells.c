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

int et_read_perplexity(et_cell_reader *reader, et_span cell, double *ppl)
{
    *ppl = NAN;
    if (et_is_vacant(cell))
        return 0;
    if (!reader->point)
        reader->point = et_span_point(cell);
    if (et_span_number(cell, reader->point, ppl) && *ppl >= 1 && !isinf(*ppl))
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

int et_add_perplexity(const et_cell_reader *reader, et_span model, et_perplexity_row row)
{
    if (reader->rows->count == MOST_ROWS)
        return et_fail(reader->error, "the table has more than %d rows", MOST_ROWS);
    if (!model.length)
        return refuse_cell(reader, model, ET_MODEL_COLUMN, "name the model in every row");
    row.model = strndup(model.at, model.length);
    if (row.model && et_push(reader->rows, row))
        return 0;
    free(row.model);
    return et_fail_memory(reader->error);
}
