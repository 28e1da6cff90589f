/* The vector scan against libcsv, and both against the cells that a file was written from. */
#include "base/text.h"
#include "formats/csv/split.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

static size_t draw(uint64_t *state, size_t below)
{
    return (size_t)(et_mix(++*state) % below);
}

static void put(et_bytes *bytes, const char *text, size_t length)
{
    for (size_t i = 0; i < length; i++)
        assert_true(et_push(bytes, text[i]));
}

static void put_text(et_bytes *bytes, const char *text)
{
    put(bytes, text, strlen(text));
}

static void record_line(et_bytes *record, uint32_t line)
{
    char text[32];
    put(record, text, (size_t)et_format_into(text, sizeof text, "@%u", line));
}

static void record_cell(et_bytes *record, et_span cell)
{
    put_text(record, "<");
    put(record, cell.at, cell.length);
    put_text(record, ">");
}

static int record_row(void *record, const et_csv_row *row)
{
    record_line(record, row->line);
    for (size_t i = 0; i < row->count; i++)
        record_cell(record, row->cells[i]);
    return 0;
}

/* Leaves some rows to record_row. */
static int record_block(void *record, const et_csv_block *block)
{
    size_t taken = block->rows - (block->lines[0] % 3 == 0);
    for (size_t row = 0; row < taken; row++) {
        record_line(record, block->lines[row]);
        for (size_t column = 0; column < block->columns; column++) {
            et_span cells[ET_CSV_BLOCK_ROWS];
            et_csv_get_column(block, column, cells);
            record_cell(record, cells[row]);
        }
    }
    return (int)taken;
}

/* The rows with their lines, then the line where the split ended and why. */
static et_bytes split(et_csv_dialect dialect, const et_bytes *file, et_csv_path path)
{
    et_bytes record = {0};
    et_error error = {0};
    et_csv_splitter splitter = {dialect, record_row, dialect.columns ? record_block : NULL, &record, path, 0};
    et_csv_split(&splitter, (et_span){file->at, file->count}, &error);
    record_line(&record, splitter.line);
    put(&record, error.cause, strlen(error.cause) + 1);
    return record;
}

static void put_field(et_bytes *file, const char *text, char delimiter, bool always_quotes)
{
    bool quotes = always_quotes || strpbrk(text, "\"\r\n") || strchr(text, delimiter);
    put(file, "\"", quotes);
    for (; *text; text++)
        put(file, *text == '"' ? "\"\"" : text, *text == '"' ? 2 : 1);
    put(file, "\"", quotes);
}

typedef struct sample {
    et_csv_dialect dialect;
    et_bytes file, record;
    ET_VECTOR(size_t) row_ends;
} sample;

static sample write_sample(uint64_t *state)
{
    static const char *const tokens[] = {
        "",
        " the",
        " ",
        ",",
        ";",
        "\t",
        "\"",
        "\"\"",
        "a\"b",
        "\n",
        ",\n",
        "\r",
        "\r\n",
        "\n\n",
        "é",
        "7",
        "a word that is long enough to fill a whole block of the scan, and more"};
    static const char *const endings[] = {"\n", "\r\n", "\r"};
    const char *ending = endings[draw(state, 3)];
    sample s = {.dialect = {",;\t"[draw(state, 3)], ending[strlen(ending) - 1], false, 3}};
    bool always_quotes = draw(state, 3) == 0;
    uint32_t line = 0;
    for (size_t rows = 1 + draw(state, 40) * (draw(state, 100) ? 1 : 30), number_column = draw(state, 3);
         rows > 0; rows--, line++) {
        record_line(&s.record, line);
        for (size_t column = 0; column < 3; column++) {
            const char *text = column == number_column ? "2.5" : tokens[draw(state, ET_LENGTH(tokens))];
            put_field(&s.file, text, s.dialect.delimiter, always_quotes);
            put(&s.file, &s.dialect.delimiter, column < 2);
            record_cell(&s.record, (et_span){text, strlen(text)});
            for (; *text; text++)
                line += *text == s.dialect.newline;
        }
        put_text(&s.file, ending);
        assert_true(et_push(&s.row_ends, s.file.count));
    }
    record_line(&s.record, line);
    put(&s.record, "", 1);
    return s;
}

static void free_sample(sample *s)
{
    free(s->file.at);
    free(s->record.at);
    free(s->row_ends.at);
}

static void all_paths_give_the_cells_that_were_written(void **unused)
{
    (void)unused;
    uint64_t state = 0;
    for (int trial = 0; trial < 3000; trial++) {
        sample s = write_sample(&state);
        for (et_csv_path path = ET_CSV_FASTEST; path <= ET_CSV_LIBCSV; path++) {
            et_bytes record = split(s.dialect, &s.file, path);
            assert_string_equal(record.at, s.record.at);
            free(record.at);
        }
        free_sample(&s);
    }
}

static void a_cut_falls_after_the_last_whole_row(void **unused)
{
    (void)unused;
    uint64_t state = 0;
    for (int trial = 0; trial < 200; trial++) {
        sample s = write_sample(&state);
        for (size_t size = 1, rows = 0; size <= ET_MIN(s.file.count, 2000); size++) {
            rows += size == s.row_ends.at[rows];
            assert_int_equal(et_csv_whole_rows(&s.dialect, s.file.at, size),
                             rows ? s.row_ends.at[rows - 1] : 0);
        }
        free_sample(&s);
    }
}

static void all_paths_agree_on_malformed_text(void **unused)
{
    (void)unused;
    static const char *const parts[] = {"1", "abc", "2.5",  ",",  ",",  "\t",   "\t",
                                        " ", "\n",  "\r\n", "\r", "\"", "\"x\""};
    uint64_t state = 0;
    for (int trial = 0; trial < 20000; trial++) {
        et_csv_dialect dialect = {",\t "[draw(&state, 3)], "\n\n\r"[draw(&state, 3)], false, 0};
        et_bytes file = {0};
        for (size_t count = 1 + draw(&state, 120); count > 0; count--)
            put_text(&file, parts[draw(&state, ET_LENGTH(parts))]);
        et_bytes scanned = split(dialect, &file, trial % 2 ? ET_CSV_FASTEST : ET_CSV_NARROW_SCAN);
        et_bytes parsed = split(dialect, &file, ET_CSV_LIBCSV);
        assert_string_equal(scanned.at, parsed.at);
        free(scanned.at);
        free(parsed.at);
        free(file.at);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(all_paths_give_the_cells_that_were_written),
        cmocka_unit_test(a_cut_falls_after_the_last_whole_row),
        cmocka_unit_test(all_paths_agree_on_malformed_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
