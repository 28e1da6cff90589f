/* What the CSV, number and fairseq readers make of a file, wherever its pieces fall. */
#include "base/text.h"
#include "support/reading.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

enum { ROOM = 2048 };

static void describe_label(char *out, const et_batch *batch, uint32_t label, const char *after)
{
    char text[ET_NAME_SIZE];
    if (label != ET_NO_LABEL)
        et_append(out, ROOM, "%s%s", label_text(batch, label, text), after);
}

/* Each cell as [domain/doc:pos@context@<token>loss, without the parts that it lacks. [ begins a list. */
static void describe_cell(char *out, const et_batch *batch, const et_strip *strip, uint32_t i)
{
    const uint32_t *text = et_batch_column(batch, ET_FIELD_TOKEN_TEXT, strip->first + i);
    const uint32_t *code = et_batch_column(batch, ET_FIELD_TOKEN, strip->first + i);
    et_append(out, ROOM, "%s%s", *out ? " " : "", !i && strip->flags & ET_BEGINS_LIST ? "[" : "");
    describe_label(out, batch, strip->domain, "/");
    describe_label(out, batch, strip->doc, ":");
    if (strip->pos >= 0)
        et_append(out, ROOM, "%lld@", (long long)strip->pos + i);
    if (strip->context)
        et_append(out, ROOM, "%u@", strip->context + i * strip->step);
    if (text)
        et_append(out, ROOM, "<%s>", batch->text.at + *text);
    else if (code)
        et_append(out, ROOM, "<%u>", *code);
    et_append(out, ROOM, "%g", fabs(batch->loss.at[strip->first + i]));
}

static void describe(void *out, const et_batch *batch)
{
    for (size_t i = 0; i < batch->strips.count; i++)
        for (uint32_t cell = 0; cell < batch->strips.at[i].count; cell++)
            describe_cell(out, batch, &batch->strips.at[i], cell);
}

static void ignore(void *context, const et_entry *entry, const char *domain)
{
    (void)context, (void)entry, (void)domain;
}

static int line_of(const et_error *error)
{
    return *error->place ? (int)strtol(error->place + strlen("line "), NULL, 10) : 0;
}

typedef struct example {
    const char *file;
    const char *expected; /* the cells, or "line: " and the start of the cause; line 0 is none */
    const char *keys;
} example;

static void check(const et_format *format, const example *examples, size_t count)
{
    for (const example *e = examples; e < examples + count; e++)
        for (size_t piece_size = 1; piece_size <= 4096; piece_size += piece_size < 8 ? 1 : piece_size * 7) {
            char found[ROOM] = "", keys[ET_NAME_SIZE];
            et_format_into(keys, sizeof keys, "%s,%s", format == &et_numbers_format ? "nll" : "",
                           e->keys ? e->keys : "");
            bool is_refused = strstr(e->expected, ": ");
            reading job = {format,
                           keys,
                           ~0U,
                           piece_size,
                           .take_batch = describe,
                           .take_entry = is_refused ? ignore : NULL,
                           .context = found};
            if (read_bytes_as_file(&job, e->file, strlen(e->file)))
                et_format_into(found, strlen(e->expected) + 1, "%d: %s", line_of(&job.error),
                               job.error.cause);
            if (strcmp(found, e->expected) != 0)
                fail_msg("%s\ngave %s\nnot  %s\n%s", e->file, found, e->expected, job.error.cause);
        }
}

static void saved_tables_read_as_the_clean_one(void **unused)
{
    (void)unused;
    static const char *const files[] = {
        "doc,pos,nll\na,1,2.5\na,1000,0.25\n",
        "doc,pos,nll\ra,1,2.5\ra,1000,0.25",
        "doc,pos,nll\r\r\na,1,2.5\r\r\na,1000,0.25\r\r\n",
        "\ufeff\"Doc\",\"POS\",\"NLL\"\r\n\"a\",\"1\",\"2.5\"\r\n\"\",\"\",\"\"\r\n\"a\",\"1,000\",\"0.25\"",
        "sep=;\nLoss;;\n\n doc ;pos;nll\na;1;2,5\n;;\n a ;1.000;0,25\n",
        "sep=:\ndoc:pos:nll\na:1:2.5\na:1000:0.25\n",
        "doc;pos;nll\na;1,000;2,500\na;1\u00a0000;0,250\n",
        "doc,pos,nll\na,1.000,2.500\na,1000.000,0.250\n",
        "The \"best\" run, 5\" disk\nloss,2.5\nseed,1\ndoc,pos,nll\na,1,2.5\n   \na,1e3,+.25\n",
        ",doc,position,log_prob\n0,a,1.0,\u22122.5\n1,a,1000.0,-2.5E-1\n",
        "\"\",\"doc\",\"pos\",\"nll\"\n\"1\",\"a\",1,2.5\n\"2\",\"a\",1000,0.25\n",
        "\"doc\" \"pos\" \"nll\"\n\"1\" \"a\" 1 2.5\n\"2\" \"a\" 1000 0.25\n",
        "doc\tpos\tnll\n1\ta\t1\t2.5\ndoc\tpos\tnll\n2\ta\t1000\t0.25\n",
        "  doc   pos   nll\n    a     1  2.50\n    a  1000  0.25\n",
        "# run 7\n# doc,pos,nll\na,1.0e+00,2.5e+00\n# half, way\na,1.0e+03,2.5e-01\n",
        "doc, pos, nll\n\"a\", 1, 2.5\na, \"1000\", 0.25\n",
        "doc,pos,nll,note\na,1,2.5,\n,,,checked\na,1000,0.25,\n",
        "doc,pos,nll,\na,1,2.5\na,1000,0.25,,\n",
        "doc,pos,nll\na,1,2.5,\n\ufeffDOC,pos,nll\na,1000,0.25,\n",
        "```csv\ndoc|pos|nll|ppl\na|1|2.5|inf\na|1000|0.25|#NUM!\n```\n",
        "doc,pos,nll,loss_mask\na,1,2.5,True\na,2,0,False\na,1000,0.25,1\n",
    };
    for (size_t i = 0; i < ET_LENGTH(files); i++)
        check(&et_csv_format, &(example){.file = files[i], .expected = "a:1@2.5 a:1000@0.25"}, 1);
}

#define CHECK(format, ...)                                                                                   \
    do {                                                                                                     \
        static const example examples[] = {__VA_ARGS__};                                                     \
        check(format, examples, ET_LENGTH(examples));                                                        \
    } while (0)
#define READS(file, expected)                                                                                \
    {                                                                                                        \
        file, expected, NULL                                                                                 \
    }

static void cells_keep_their_meaning(void **unused)
{
    (void)unused;
    CHECK(&et_csv_format,
          READS("token,nll\n the,1\n\",\n\",2\n\"\"\"\",3\nNA,4\n#,5\n\"\r\n\",6\n",
                "< the>1 <,\n>2 <\">3 <NA>4 <#>5 <\r\n>6"),
          READS("token,nll\n\r,1\n5\",2\n'=,3\n's,4\nTotal,5\n", "<\r>1 <5\">2 <=>3 <'s>4 <Total>5"),
          READS("token\tnll\n\"\t1\na\t2\n\"\t3\n\"\t4\nb\t5\n", "<\">1 <a>2 <\">3 <\">4 <b>5"),
          READS("token\tnll\n\"\t\na\t2\n\"\t3\n", "<\">nan <a>2 <\">3"),
          READS("token,nll\na,\n,\nb,NA\n\"\"\"\",\nc,1\n", "<a>nan <b>nan <\">nan <c>1"),
          READS(" token   nll\n     \"  1.00\n     \"  2.00\n", "<\">1 <\">2"),
          READS("doc pos nll\na 0 \na 1 2.5\n", "a:0@nan a:1@2.5"),
          READS("  doc  nll\n0   a  NaN\n1   a  2.5\n", "a:nan a:2.5"),
          READS("token_id,nll\n7.0,1\n8,2\n", "<7>1 <8>2"),
          READS("nll\n\"\"\n2,5\n\nNA\n#N/A\n", "nan 2.5 nan nan"),
          READS("doc,context,nll\n3.0,,\n3,1,2\n1.10,1,3\n007,1,4\n", "3:nan 3:1@2 1.10:1@3 007:1@4"),
          READS("domain,doc,nll\nweb,a,1\n,b,2\n", "web/a:1 b:2"), {",0\n0,2.5\n1,1.5\n", "2.5 1.5", "nll=0"},
          {"Run 7\n\n2.5\n1.5\n", "2.5 1.5", "nll"});
}

static void bad_tables_are_refused_at_their_line(void **unused)
{
    (void)unused;
    CHECK(&et_csv_format, READS(" \n", "0: the file is empty"),
          READS("a,b\n1,2\nloss,3\n4,5\n", "0: found no per-token scores among 'a', 'b'"),
          READS("title\ntoken,nll\n\"a\nb\",1\n\n,,2\n", "6: the row has 3 fields and the header has 2"),
          READS("pos,nll\n1,2,5\n2,1,5\n", "2: the row has 3 fields"),
          READS("doc,pos,nll\na,1,2\na,2", "3: the row has 2 fields"),
          READS("token,nll\na,1\n\"b,2\nc,3\n", "3: a quote is not closed"),
          READS("token,nll\n\",1\na,2\n\",3\n", "2: a quote is not closed"),
          READS("nll\n1\n#NUM!\n", "3: '#NUM!' in column 'nll' is not a number"),
          READS("pos,nll\n1,1\nnll,pos\n2,2\n", "3: 'pos' in column 'nll' is not a number"),
          READS("pos,nll\n1,1\n1.5,2\n", "3: '1.5' in column 'pos' is not a whole number"),
          READS("pos,nll\n1,1\n\n-2,2\n3,x\n", "4: pos is -2"),
          READS("token,nll\n\"\n\",1\na,2\n\nb,inf\n", "6: the value inf"),
          READS("doc,nll\na,1\n,2\n", "3: '' in column 'doc'"),

          READS("a,1\nb,2\ndoc,nll\nc,3\n", "2: the line above the header looks like data"),
          {"about 2.5\n1.5\n", "1: 'about 2.5' is neither", "nll"},
          {"Run 7,\n2.5,1.5\n", "1: 'Run 7' is neither", "nll"},
          {"mask,nll\n0,1\n1,2\n", "3: 'mask' hides the left", "window=4"});
}

static void a_total_is_seen_wherever_the_last_piece_starts(void **unused)
{
    (void)unused;
    static const char *const endings[][2] = {{"doc,nll\n", "Mean,1.5\n"}, {"token,nll\n", "Total,1500\n\n"}};
    for (size_t i = 0; i < ET_LENGTH(endings); i++) {
        char file[8192] = "";
        for (int line = 0; line <= 1001; line++)
            et_append(file, sizeof file, "%s", line % 1001 ? "a,1.5\n" : endings[i][line > 0]);
        for (size_t piece_size = 700; piece_size < 800; piece_size++) {
            reading job = {.format = &et_csv_format, .piece_size = piece_size};
            assert_int_equal(read_bytes_as_file(&job, file, strlen(file)), -1);
            assert_non_null(strstr(job.error.cause, "a total"));
            assert_int_equal(line_of(&job.error), 1002);
        }
    }
}

static void bare_numbers_are_a_stream_or_lists(void **unused)
{
    (void)unused;
    CHECK(&et_numbers_format, READS("# run 7\n2.5\r\n\r\n 1e0\n#N/A\n\"0.5\"", "2.5 1 nan 0.5"),
          READS("sep=,\r2.5\r1.5\r", "2.5 1.5"), READS("2,5\n0,125\n", "2.5 0.125"),
          READS("0\n2.5\n1.5\n", "2.5 1.5"), READS("0.0\n2.5\n", "0 2.5"),
          READS("2.5\nnan  1.5 3 \n", "[2.5 [nan 1.5 3"),
          READS("0,1,2\n2.5,1,\n,3.5, 4\n", "[2.5 1 [nan 3.5 4"),
          READS("# Run,,\n,,\n1,2,3\n4,5\n", "[1 2 3 [4 5"),
          READS("2,5;1,5\n0,5\t\t1\n", "[2.5 1.5 [0.5 nan 1"), READS("1,2\n3,4\n", "0: the commas could be"),
          READS("2.5\n\n1.5x\n", "3: '1.5x' is not a number"),
          READS("1,2.5\n2,1.5\n3,0.5\n", "0: this looks like a table with no header"),
          {"1,2.5\n2,1.5\n3,0.5\n", "[1 2.5 [2 1.5 [3 0.5", "rows=documents"});
}

#define LOG "2024-01-01 00:00:00 | INFO | fairseq_cli.eval_lm | "
#define BLOCKS                                                                                               \
    LOG "1 c [-3.000000]\t] [-4.000000]\n" LOG "2 </s> [-5.000000]\n" LOG "0 [ [-1.000000]\tb [-2.000000]\n"

static void fairseq_blocks_find_their_places(void **unused)
{
    (void)unused;
    CHECK(&et_fairseq_format, READS(BLOCKS, "3@<c>3 4@<]>4 5@<</s>>5 1@<[>1 2@<b>2"),
          {BLOCKS, "3@1@<c>3 4@2@<]>4 5@1@<</s>>5 1@1@<[>1 2@2@<b>2", "overlap=0"},
          {BLOCKS, "3@3@<c>3 4@4@<]>4 5@4@<</s>>5 1@1@<[>1 2@2@<b>2", "window=5"},
          READS(LOG "{'add_bos_token': False, 'post_process': None, 'context_window': 1}\n" BLOCKS LOG
                    "Evaluated 5 tokens in 1.0s (5.00 tokens/s)\n",
                "3@2@<c>3 4@3@<]>4 5@2@<</s>>5 1@1@<[>1 2@2@<b>2"),
          READS("Namespace(add_bos_token=True, context_window=0)\n1 b [-2.000000]\tc [-3.000000]\r\n"
                "0 a [-1.000000]\n| Evaluated 5 tokens in 1s\n",
                "2@2@<b>2 3@3@<c>3 1@2@<a>1"),
          READS(" 50%|#   |\r[2024-01-01][fairseq_cli.eval_lm][INFO] - 0 a [-1.000000]\n", "1@<a>1"),
          READS(LOG "3 a [-1.000000]\n" LOG "Evaluated 1 tokens in 1s\n", "4@<a>1"));
}

static void incomplete_fairseq_logs_are_refused(void **unused)
{
    (void)unused;
    CHECK(&et_fairseq_format, READS(LOG "Loss (base 2): 4.6\n", "0: this fairseq log has no scores"),
          READS(BLOCKS LOG "Evaluated 1,005 tokens in 1s\n", "0: the log closes with a count of 1005"),
          READS(LOG "data valid 4 examples\n" BLOCKS, "0: the log is cut short, after 3 of 4"),
          READS(BLOCKS LOG "4 a [-1.000000]\n", "0: block 3 is missing"),
          READS(BLOCKS BLOCKS, "0: block 0 appears twice"),
          READS(BLOCKS LOG "3 a [-1.000000]\tb [-2.0", "4: 'b [-2.0' is not a word and its score"),
          READS(LOG "Namespace(context_window=0, remove_bpe='@@ ')\n" BLOCKS, "0: the log joins pieces"),
          {LOG "Namespace(context_window=2)\n" BLOCKS, "0: overlap=0 contradicts", "overlap=0"});
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(saved_tables_read_as_the_clean_one),
        cmocka_unit_test(cells_keep_their_meaning),
        cmocka_unit_test(bad_tables_are_refused_at_their_line),
        cmocka_unit_test(a_total_is_seen_wherever_the_last_piece_starts),
        cmocka_unit_test(bare_numbers_are_a_stream_or_lists),
        cmocka_unit_test(fairseq_blocks_find_their_places),
        cmocka_unit_test(incomplete_fairseq_logs_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
