#include "formats/write/csv_cells.h"

#include "base/number.h"
#include "io/csv_field.h"

#include <math.h>

enum { WHOLE_SIZE = 16 }; /* holds the digits of any uint32_t */

/* Some rows of one column. */
typedef struct column {
    const et_heading *heading;
    et_column_values values;
    size_t first, count;
    et_csv_cell *cells;
} column;

/* Numbers. Each row has ET_DIGITS_SIZE bytes of the text, from start on. */

_Static_assert(ET_DIGITS_SIZE >= ET_SLACK, "et_write_decimal needs that room");

static size_t spell_real(char *digits, double real, bool shortens_floats)
{
    if (shortens_floats && (float)real == real)
        return et_float_digits(digits, (float)real);
    if (isnan(real))
        return 0;
    size_t length = et_write_decimal(digits, real);
    return length ? length : et_shortest_digits(digits, real);
}

static void spell_reals(column part, bool shortens_floats, char *text, size_t start)
{
    const double *reals = (const double *)part.values.items + part.first;
    for (size_t row = 0; row < part.count; row++, start += ET_DIGITS_SIZE)
        part.cells[row] = (et_csv_cell){start, spell_real(text + start, reals[row], shortens_floats)};
}

/* Negative for none. */
static inline int64_t whole_of_row(const column *part, size_t row)
{
    if (part->heading->type == ET_WHOLES)
        return ((const int32_t *)part->values.items)[row];
    return part->values.ramp.first + (uint32_t)row * part->values.ramp.step;
}

/* Positions and contexts count up, so most numbers differ from the one before only in their last digit. */
static void spell_wholes(column part, char *text, size_t start)
{
    int64_t round = -10; /* the last number that was spelled out, less its last digit */
    size_t round_start = start, length = 0;
    for (size_t row = 0; row < part.count; row++, start += ET_DIGITS_SIZE) {
        int64_t whole = whole_of_row(&part, part.first + row);
        if (whole < 0) {
            part.cells[row] = (et_csv_cell){start, 0};
            continue;
        }
        if (whole >= round && whole < round + 10) {
            memcpy(text + start, text + round_start, WHOLE_SIZE);
            text[start + length - 1] = (char)('0' + whole - round);
        } else {
            length = et_whole_digits(text + start, (uint32_t)whole);
            round = whole - whole % 10;
            round_start = start;
        }
        part.cells[row] = (et_csv_cell){start, length};
    }
}

static void spell_numbers(column part, bool shortens_floats, et_output *out)
{
    size_t start = out->bytes.count;
    if (!et_put_room(out, part.count * ET_DIGITS_SIZE))
        return;
    if (part.heading->type == ET_REALS)
        spell_reals(part, shortens_floats, out->bytes.at, start);
    else
        spell_wholes(part, out->bytes.at, start);
}

/* Text */

static void spell_name(column part, et_output *out)
{
    size_t start = out->bytes.count;
    et_put_csv_name(out, part.values.name.text);
    for (size_t row = 0; row < part.count; row++)
        part.cells[row] = (et_csv_cell){start, out->bytes.count - start};
}

static const char *text_of_row(const column *part, size_t row)
{
    if (part->heading->type == ET_TEXTS)
        return ((const char *const *)part->values.items)[row];
    const char *text = part->values.tokens.texts[row];
    return text ? text : et_spelling_of(part->heading->spellings, part->values.tokens.ids[row]);
}

static void spell_texts(column part, et_output *out)
{
    /* Spellings lie all over their table. In a loop of its own, the processor fetches many at once. */
    et_span texts[ET_CSV_CELL_ROWS];
    for (size_t row = 0; row < part.count; row++) {
        const char *text = text_of_row(&part, part.first + row);
        texts[row] = (et_span){text, text ? strlen(text) : 0};
    }
    for (size_t row = 0; row < part.count; row++) {
        size_t start = out->bytes.count;
        if (texts[row].at)
            et_put_csv_field(out, texts[row].at, texts[row].length);
        part.cells[row] = (et_csv_cell){start, out->bytes.count - start};
    }
}

/* Neighbours in a split's chain are often the same losses, whose digits are then found only once. */
static bool repeats_previous(const et_sheet *sheet, const et_sheet_rows *rows, size_t index)
{
    return index && sheet->columns[index].type == ET_REALS && sheet->columns[index - 1].type == ET_REALS &&
           rows->columns[index].items == rows->columns[index - 1].items;
}

bool et_spell_csv_cells(const et_sheet *sheet, const et_sheet_rows *rows, size_t first, size_t count,
                        et_csv_cells *cells)
{
    cells->text.bytes.count = 0;
    for (size_t i = 0; i < sheet->column_count; i++) {
        column part = {&sheet->columns[i], rows->columns[i], first, count, cells->at[i]};
        et_column_type type = part.heading->type;
        if (repeats_previous(sheet, rows, i))
            memcpy(cells->at[i], cells->at[i - 1], count * sizeof(et_csv_cell));
        else if (type == ET_NAMES)
            spell_name(part, &cells->text);
        else if (type == ET_TEXTS || type == ET_TOKENS)
            spell_texts(part, &cells->text);
        else
            spell_numbers(part, sheet->shortens_floats, &cells->text);
    }
    return et_put_room(&cells->text, ET_CSV_CELL_SLACK);
}
