/* Every JSON layout, read whole and in pieces of one record. */
#include "base/text.h"
#include "support/gzip.h"
#include "support/reading.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

enum { TEXT_SIZE = 4096 };

static const size_t piece_sizes[] = {4096, 2, 3, 5, 16};

/* JSON has ' for ". Scores are written as DOC:POS[/CONTEXT]=LOSS[,tTOKEN][,bBYTES][,gGROUP], where a document
 * without an id is # and its number. */
typedef struct example {
    const char *json, *keys, *expected;
} example;

typedef struct listing {
    const et_info *info;
    char text[TEXT_SIZE];
    uint64_t fingerprints[8], noted;
} listing;

static void list_details(listing *out, const et_segment *segment, uint32_t i)
{
    const uint32_t *texts = et_segment_column(segment, ET_FIELD_TOKEN_TEXT);
    const uint32_t *codes = et_segment_column(segment, ET_FIELD_TOKEN);
    const uint32_t *bytes = et_segment_column(segment, ET_FIELD_BYTES);
    if (texts && texts[i] != ET_MISSING)
        et_append(out->text, TEXT_SIZE, ",t%s", segment->batch->text.at + texts[i]);
    else if (codes && codes[i] != ET_MISSING)
        et_append(out->text, TEXT_SIZE, ",t%u", codes[i]);
    if (bytes && bytes[i] != ET_MISSING)
        et_append(out->text, TEXT_SIZE, ",b%u", bytes[i]);
}

static void list_entry(void *context, const et_entry *entry, const char *domain)
{
    listing *out = context;
    const et_segment *segment = &entry->segment;
    char doc[ET_NAME_SIZE];
    if (out->info->fingerprints) {
        uint64_t key = segment->batch->labels.at[entry->label].key,
                 *known = &out->fingerprints[entry->doc + 1];
        assert_true(!*known || key == *known);
        *known = key;
    }
    if (entry->label == ET_NO_LABEL || out->info->fingerprints)
        et_format_into(doc, sizeof doc, "#%u", entry->doc);
    else
        label_text(segment->batch, entry->label, doc);
    for (uint32_t i = 0; i < segment->count; i++) {
        et_append(out->text, TEXT_SIZE, "%s%s:%lld", *out->text ? " " : "", doc, (long long)segment->pos + i);
        if (out->info->gives_context)
            et_append(out->text, TEXT_SIZE, "/%u", segment->context + i * segment->step);
        et_append(out->text, TEXT_SIZE, "=%g", et_losses(segment)[i]);
        list_details(out, segment, i);
        if (domain)
            et_append(out->text, TEXT_SIZE, ",g%s", domain);
    }
}

static size_t gzip(char *text, size_t size)
{
    unsigned char packed[TEXT_SIZE];
    size = gzip_into(packed, sizeof packed, text, size);
    memcpy(text, packed, size);
    return size;
}

/* After a failure the text is its line and its message. */
static listing read_example(const example *given, size_t piece_size, bool is_compressed)
{
    char json[TEXT_SIZE];
    size_t size = (size_t)et_format_into(json, sizeof json, "%s", given->json);
    for (char *quote = json; (quote = strchr(quote, '\''));)
        *quote = '"';
    size = is_compressed ? gzip(json, size) : size;
    listing out = {0};
    reading job = {&et_json_format, given->keys, ~0U, piece_size, .take_entry = list_entry, .context = &out};
    out.info = &job.info;
    if (read_bytes_as_file(&job, json, size))
        et_format_into(out.text, TEXT_SIZE, "%s: %s; %s", job.error.place, job.error.cause, job.error.remedy);
    out.noted = job.counts.noted;
    out.info = NULL;
    return out;
}

static void check_all(const example *examples, size_t count, bool must_fail)
{
    for (const example *given = examples; given < examples + count; given++)
        for (size_t i = 0; i < 2 * ET_LENGTH(piece_sizes); i++) {
            listing out = read_example(given, piece_sizes[i / 2], i % 2);
            if (must_fail ? !strstr(out.text, given->expected) : strcmp(out.text, given->expected) != 0)
                fail_msg("%s\nin pieces of %zu gave\n%s\nand not\n%s", given->json, piece_sizes[i / 2],
                         out.text, given->expected);
        }
}

#define CHECK(examples) check_all(examples, ET_LENGTH(examples), false)
#define CHECK_REFUSED(examples) check_all(examples, ET_LENGTH(examples), true)

static void lists(void **state)
{
    (void)state;
    static const char plain[] = "#0:1=1 #0:2=2.5 #1:1=3", named[] = "a:1=1 a:2=2.5 b:1=3";
    static const example examples[] = {
        {"[1, 2.5]\n[3]\n", "nll", plain},
        {"[[-1, -2.5], [-3]]", "logprob", plain},
        {"{'nll': [1, 2.5]}{'nll': [3]}", "", plain},
        {"\xef\xbb\xbf\r\n{'nll': [1, 25e-1]}\r\n\r\n\xef\xbb\xbf{'nll': ['3']}\r\n\x1a", "", plain},
        {"{'Log_Probs': [null, -1, -2.5], 'loss': 1.75}\n{'loss': 3, 'Log_Probs': [NaN, -3]}", "", plain},
        {"{'scores': [1, 2.5], 'n': 2}\n{'scores': [3], 'n': 1}", "nll", plain},
        {"{'id': 'run', 'loss': [[1, 2.5], [3]]}", "", plain},
        {"{'text': 'a', 'text': 'b', 'nll': [1, 2.5]}\n{'nll': [3]}", "", plain},
        {"{'nll': []}\n{'nll': [1]}", "", "#1:1=1"},
        {"{'nll': [1, 2.5,3 , 4e0, '5', 6, 7, 8, 9, 10, 11.25], 'x': [1, true, null, 2, -3, [4], 5, 6]}", "",
         "#0:1=1 #0:2=2.5 #0:3=3 #0:4=4 #0:5=5 #0:6=6 #0:7=7 #0:8=8 #0:9=9 #0:10=10 #0:11=11.25"},
        {"{'nll': [], 'pos': []}\n{'nll': [1], 'pos': [1]}", "", "#1:1=1"},
        {"[\n {\n  'nll': [\n   1,\n   2.5\n  ],\n  'doc': 'a'\n },\n {'doc': 'b', 'nll': [3]}\n]\n", "",
         named},
        {"{'id': 'a', 'text': 'long, [enough] {to} be \\'cut\\' \\\\', 'nll': [1, 2.5]}\n{'id': 'b', 'nll': "
         "[3]}",
         "", named},
        {"{'model': 'm', 'results': [{'doc': 'a', 'nll': [1, 2.5]}, {'doc': 'b', 'nll': [3]}]}", "", named},
        {"{'model': 'm', 'id': 7}\n{'doc': 'a', 'nll': [1, 2.5]}\n{'doc': 'b', 'nll': [3]}", "", named},
        {"{'a': [1, 2.5], 'b': [3]}", "nll", named},
        {"{'a': [1, 2.5]}\n{'b': [3]}", "nll", named},
        {"{'a': {'nll': [1, 2.5]}, 'b': {'nll': [3]}}", "", named},
        {"{'ppl': 9, 'losses': {'a': [1, 2.5], 'b': [3]}}", "", named},
        {"{'nll': [[1, 2.5], [3]], 'doc_ids': ['a', 'b']}", "", named},
        {"{'doc': 9007199254740993, 'nll': [1]}\n{'doc': 7.0, 'nll': [2]}", "", "9007199254740993:1=1 7:1=2"},
        {"{'doc': '\\u00e9\\ud83d', 'nll': [1]}\n{'doc': '\\u00e9', 'nll': [2]}", "",
         "\\u00e9\\ud83d:1=1 \xc3\xa9:1=2"},
    };
    CHECK(examples);
}

static void parallel_lists(void **state)
{
    (void)state;
    static const example examples[] = {
        {"{'tokens': [10, 11, 12], 'nll': [1, 2, 3], 'bytes': [4, 5, 6], 'meta': {'domain': 'code'}}", "",
         "#0:1=1,t10,b4,gcode #0:2=2,t11,b5,gcode #0:3=3,t12,b6,gcode"},
        {"{'input_ids': [100, 101, 102, 103, 104, 105], 'nll': [1, 2, 3, 4, 5]}", "",
         "#0:1=1,t101 #0:2=2,t102 #0:3=3,t103 #0:4=4,t104 #0:5=5,t105"},
        {"{'nll': [1, 2, 3], 'pos': [5, 6, 9], 'context': [4, 4, 1]}", "", "#0:5/4=1 #0:6/4=2 #0:9/1=3"},
        {"{'nll': [1, 2], 'tokens': 2, 'context': 'a passage', 'pos': ['NOUN', 'VERB'], 'length': 9}", "",
         "#0:1=1 #0:2=2"},
        {"{'nll': [1, 2, 0], 'length': 2}\n{'nll': [3, null, 100], 'length': 1}", "", "#0:1=1 #0:2=2 #1:1=3"},
        {"{'nll': [3, 7, 7], 'length': 1}", "length=length", "#0:1=3"},
        {"{'nll': [null, 100, 1, 9999, 2, 0], 'loss_mask': [0, 0, 1, 0, 1, 0]}", "", "#0:2=1 #0:4=2"},
        {"{'nll': [9, 1, 2, 9], 'loss_mask': [false, true, true, false]}", "", "#0:2=1 #0:3=2"},
        {"{'nll': [9, 9, 1, 2, 9], 'attention_mask': [0, 0, 1, 1, 0]}", "", "#0:1=1 #0:2=2"},
        {"{'nll': 1, 'loss_mask': 0}\n{'nll': 1, 'loss_mask': 1}", "", "#0:2=1"},
        {"{'nll':[1,2,3],'position_ids':[0,1,0]}", "", "#0:1=1 #0:2=2 #1:1=3"},
        {"{'start': 0, 'nll': [null, 1]}\n{'start': 2, 'nll': [2, 3]}", "", "#0:2/2=1 #0:3/1=2 #0:4/2=3"},
        {"{'nll': [1, 2], 'labels': [1, 0, 0, 1]}", "", "#0:1=1 #0:2=2"},
        {"{'nll': [1, 2], 'mask': [1, 1]}\n{'nll': [3]}\n{'nll': [4, 9], 'mask': [1, 1, 0]}", "",
         "#0:1=1 #0:2=2 #1:1=3 #2:1=4"},
        {"{'nll': [9, 1, 2], 'mask': [0, 1, 1]}", "left=context", "#0:2=1 #0:3=2"},
        {"{'doc': 'a', 'start': 0, 'nll': [1, 2, 3]}\n{'doc': 'a', 'start': 2, 'nll': [null, 4, 5, null]}",
         "", "a:1/1=1 a:2/2=2 a:3/3=3 a:4/2=4 a:5/3=5"},
        {"{'start': 0, 'nll': [null, 1, 2]}\n{'start': 3, 'nll': [null, 3]}", "",
         "#0:1/1=1 #0:2/2=2 #0:4/1=3"},
    };
    CHECK(examples);
}

static void left_padding(void **state)
{
    (void)state;
    static const example inputs = {"{'nll': [9, 9, 1, 2], 'attention_mask': [0, 0, 1, 1, 1]}", "", ""};
    assert_string_equal(read_example(&inputs, 4096, false).text, "#0:1=1 #0:2=2");
    static const example bare = {"{'nll': [9, 1, 9, 2], 'mask': [0, 1, 0, 1]}", "left=padding", ""};
    assert_string_equal(read_example(&bare, 4096, false).text, "#0:1=1 #0:3=2");
}

static void tables(void **state)
{
    (void)state;
    static const char rows[] = "a:1=1 a:2=2 b:1=3";
    static const example examples[] = {
        {"{'doc': 'a', 'nll': 1}\n{'nll': 2, 'doc': 'a'}\n\n{'doc': 'b', 'nll': 3}", "", rows},
        {"[{'doc': 'a', 'nll': 1}, {'doc': 'a', 'nll': 2}, {'doc': 'b', 'nll': 3}]", "", rows},
        {"{'doc': ['a', 'a', 'b'], 'nll': [1, 2, 3]}", "", rows},
        {"{'doc': {'0': 'a', '1': 'a', '2': 'b'}, 'nll': {'0': 1, '1': 2, '2': 3}}", "", rows},
        {"{'0': {'doc': 'a', 'nll': 1}, '1': {'doc': 'a', 'nll': 2}, '2': {'doc': 'b', 'nll': 3}}", "", rows},
        {"{'columns': ['doc', 'nll'], 'index': [0, 1, 2], 'data': [['a', 1], ['a', 2], ['b', 3]]}", "", rows},
        {"{'columns': ['doc', 'nll'], 'data': [['a', [1, 2]], ['b', [3]]]}", "", rows},
        {"{'doc': {'0': 'a', '1': 'b'}, 'nll': {'0': [1, 2], '1': [3]}}", "", rows},
        {"{'schema': {'fields': [{'name': 'doc'}]}, 'data': [{'index': 0, 'doc': 'a', 'nll': 1}, "
         "{'index': 1, 'doc': 'a', 'nll': 2}, {'index': 2, 'doc': 'b', 'nll': 3}]}",
         "", rows},
        {"[['a', 1], ['a', 2], ['b', 3]]", "doc=[][0],nll=[][1]", rows},
        {"[['a', [1, 2]], ['b', [3]]]", "doc=[][0],nll=[][1]", rows},
        {"{'doc': 'a', 'tokens': [{'text': 'x', 'logprob': null}, {'text': 'y', 'logprob': -1, "
         "'top_logprobs': [{'logprob': -9}]}], 'logprob': -1}",
         "", "a:1=1,ty"},
        {"{'pos': 5, 'context': 3, 'nll': 2, 'group': 'x'}\n{'pos': 0, 'context': null, 'nll': null}", "",
         "#0:5/3=2,gx"},
    };
    CHECK(examples);
}

static void own_paths(void **state)
{
    (void)state;
    static const char nested[] =
        "{'key': 'a', 'out': {'steps': [{'lp': -1, 'w': 'x'}, {'lp': -2, 'w': 'y'}]}, 'nll': [7]}";
    static const char splits[] = "{'train': [{'nll': [7, 7, 7]}], 'test': [{'doc': 'a', 'nll': [1, 2]}]}";
    static const example examples[] = {
        {nested, "logprob=out.steps[].lp,doc=key,token=out.steps[].w", "a:1=1,tx a:2=2,ty"},
        {nested, "logprob=lp", "#0:1=1 #0:2=2"},
        {nested, "logprob=$.out.steps[*].lp", "#0:1=1 #0:2=2"},
        {nested, "logprob=steps.lp", "#0:1=1 #0:2=2"},
        {"{'runs': [{'x': [7, 7, 7, 7]}, {'x': [1, 2, 3, 4]}]}", "nll=runs[1].x",
         "#0:1=1 #0:2=2 #0:3=3 #0:4=4"},
        {"{'0': {'nll': [1]}, '1': {'nll': [2]}, 'speed': [51.5], 'config': {'seed': 1}}", "nll=*.nll[]",
         "0:1=1 1:1=2"},
        {"{'0': {'nll': [1]}, '1': {'nll': [2]}}", "nll=1.nll", "#0:1=2"},
        {"{'top_k': {'nll': [1]}, 'candidates': [{'nll': [2]}]}", "nll=candidates[].nll", "#0:1=2"},
        {"{'runs': [{'a': [1], 'b': [2]}]}", "nll=runs[].*", "a:1=1 b:1=2"},
        {"{'doc': 'a', 'loss': 2.1, 'n_tokens': 512}", "count=none", "a:1=2.1"},
        {"{'eval.loss': [1], 'doc': 'a'}", "nll=eval.loss,doc=none", "#0:1=1"},
        {"{'train': [{'doc': 'z', 'nll': [7, 7, 7]}], 'test': [{'doc': 'a', 'nll': [1, 2]}]}",
         "nll=test[].nll", "a:1=1 a:2=2"},
    };
    CHECK(examples);
    static const example refused[] = {
        {nested, "logprob=out.step[].lp", "names nothing among 'key', 'out.steps[].lp'"},
        {nested, "logprob=lp,token=key", "'key' has too many or too few items for the field token"},
        {splits, "", "several sets of documents"},
        {"{'prompt': {'nll': [1]}, 'reply': {'nll': [2]}, 'n': 1}", "",
         "both 'prompt.nll[]' and 'reply.nll[]'"},
        {"{'prompt': {'nll': [1]}, 'reply': {'nll': [2]}, 'n': 1}", "nll=nll", "more than one"},
        {"{'scores': [1, 2]}", "", "whether 'scores' holds losses or log-probabilities"},
        {"{'scores': [1, 2], 'ranks': [1, 2], 'n': 2}", "",
         "no per-token scores among 'scores[]', 'ranks[]'"},
        {"{'0': {'nll': [1]}, '1': {'mean': 2}}", "", "*.nll[] is missing"},
        {"{'train': {'loss': 2.1}, 'eval': {'loss': 2.3}}", "", "no per-token scores"},
        {"{'doc': 'a', 'loss': 2.1, 'n_tokens': 512}", "", "a mean or a sum"},
        {"[1, 2]", "", "losses or log-probabilities"},
        {"{'surprisal': [1, 2]}", "", "unit="},
    };
    CHECK_REFUSED(refused);
}

#define ECHO(index, scores, tokens)                                                                          \
    "{'index': " #index ", 'finish_reason': 'length', 'logprobs': {'token_logprobs': [" scores               \
    "], 'tokens': [" tokens "]}}"
#define USAGE(prompt, generated)                                                                             \
    "'usage': {'prompt_tokens': " #prompt ", 'completion_tokens': " #generated "}"
#define ABC ECHO(0, "null, -1, -2, -9", "'a', 'b', 'c', 'z'")
#define CHAT(index)                                                                                          \
    "{'index': " #index ", 'logprobs': {'content': [{'token': 'x', 'logprob': 0, 'bytes': [1, 2], "          \
    "'top_logprobs': [{'logprob': -9}]}]}}"
#define BATCH(id)                                                                                            \
    "{'id': 'b1', 'custom_id': '" id                                                                         \
    "', 'response': {'status_code': 200, 'body': {'id': 'c1', 'choices': [" CHAT(0) "], " USAGE(             \
        5, 1) "}}, 'error': null}\n"
#define FAILED                                                                                               \
    "{'custom_id': 'q', 'response': {'status_code': 429, 'body': {'error': {'message': 'slow down'}}}}\n"

static void openai(void **state)
{
    (void)state;
    static const example examples[] = {
        {"{'id': 'c1', 'choices': [" ABC "], " USAGE(3, 1) "}", "", "#0:1=1,tb #0:2=2,tc"},
        {"{'choices': [{'stop_reason': null, 'logprobs': {'token_logprobs': [null, -1, -2]}}], " USAGE(3,
                                                                                                       1) "}",
         "", "#0:1=1 #0:2=2"},
        {"{'choices': [" ABC "], " USAGE(4, 1) "}", "", "#0:2=1,tb #0:3=2,tc"},
        {"{'choices': [" ABC "]}", "logprob=token_logprobs", "#0:1=1,tb #0:2=2,tc #0:3=9,tz"},
        {"{'id': 'a', 'reply': {'id': 'c1', 'choices': [" ABC "], " USAGE(2, 2) "}}", "", "a:1=1,tb"},
        {"{'a': {'choices': [" ABC "], " USAGE(2, 2) "}, 'b': {'choices': [" ABC "], " USAGE(2, 2) "}}", "",
         "a:1=1,tb b:1=1,tb"},
        {"{'choices': [" ECHO(0, "null, -3, -9", "'token_id:4', 'token_id:5', 'token_id:6'") ", " ECHO(
             1, "null, -4, -9", "'token_id:4', 'token_id:7', 'token_id:6'") "], " USAGE(4, 2) "}",
         "", "#0:1=3,t5 #1:1=4,t7"},
        {"{'choices': [" ABC ", " ECHO(1, "null, -1, -2, -8", "'a', 'b', 'c', 'y'") "], " USAGE(3, 2) "}", "",
         "#0:1=1,tb #0:2=2,tc"},
        {"{'choices': [" ECHO(0, "-1, -2", "'a', 'b'") "], " USAGE(7, 2) "}", "", "#0:7=1,ta #0:8=2,tb"},
        {"{'choices': [" CHAT(0) "], " USAGE(12, 1) "}", "scored=generated", "#0:12=0,tx,b2"},
        {"{'custom_id': 'p', 'response': {'choices': [" CHAT(0) ", " CHAT(1) "], " USAGE(3, 2) "}}",
         "scored=generated,zeros=keep", "p:3=0,tx,b2 p#1:3=0,tx,b2"},
        {BATCH("r") FAILED BATCH("p"), "invalid=skip,scored=generated,zeros=keep", "r:5=0,tx,b2 p:5=0,tx,b2"},
    };
    CHECK(examples);
    static const example failures = {FAILED FAILED BATCH("p"), "invalid=skip,scored=generated", ""};
    assert_int_equal(read_example(&failures, 4096, false).noted, 2);

    static const example shuffled = {"{'choices': [" ECHO(1, "null, -4", "'a', 'y'") ", " ECHO(
                                         0, "null, -3", "'a', 'x'") "], " USAGE(4, 2) "}",
                                     "", ""};
    assert_string_equal(read_example(&shuffled, 4096, false).text, "#0:1=3,tx #1:1=4,ty");

    static const example refused[] = {
        {"{'choices': [" ABC "]}", "", "line 1: cannot tell where the prompt ends"},
        {"{'choices': [" ABC ", " ABC "], " USAGE(5, 3) "}", "", "does not fit"},
        {BATCH("p") FAILED, "", "line 2: the request q failed: slow down"},
        {BATCH("p") "{'custom_id': 'q', 'response': null, 'error': null}", "",
         "line 2: the request q failed"},
        {FAILED, "", "the first requests failed: slow down"},
        {"{'choices': [{'text': 'x', 'logprobs': null, 'finish_reason': 'stop'}]}", "", "echo=true"},
        {"{'choices': [{'delta': {}, 'logprobs': {'content': [{'logprob': -1}]}}]}", "", "stream=false"},
    };
    CHECK_REFUSED(refused);
}

#define RANKED(id, logprob, rank) "'" #id "': {'logprob': " #logprob ", 'rank': " #rank "}"

static void other_servers(void **state)
{
    (void)state;
    static const example examples[] = {
        {"{'choices': [{'prompt_logprobs': [null, {" RANKED(5, -9, 1) ", " RANKED(7, -1, 2) "}, {" RANKED(
             3, -2, 1) "}], 'prompt_token_ids': [1, 7.0, 3]}]}",
         "", "#0:1=1,t7 #0:2=2,t3"},
        {"{'prompt_logprobs': [null, {" RANKED(5, -9, 1) ", " RANKED(7, -1, 30) "}, {" RANKED(
             3, -2, 2) ", " RANKED(2, -9, 1) "}, {'8': -3}]}",
         "", "#0:1=1,t7 #0:2=2,t3 #0:3=3,t8"},
        {"{'meta_info': {'id': 'x', 'prompt_tokens': 3, 'input_token_logprobs': [[null, 1, null], [-1, 8, "
         "null], [-2, 3, 'c']], 'output_token_logprobs': [[-9, 4, null]]}}",
         "", "#0:1=1,t8 #0:2=2,t3"},
        {"[{'meta_info': {'input_token_logprobs': [[null, 1, null], [-1, 8, null]], 'prompt_tokens': 10}}]",
         "", "#0:9=1,t8"},
        {"[{'details': {'prefill': [{'id': 1, 'logprob': null}, {'id': 2, 'logprob': -1}], 'tokens': [{'id': "
         "3, 'logprob': -9}]}}]",
         "", "#0:1=1,t2"},
        {"{'details': {'prefill': [], 'tokens': [{'id': 3, 'logprob': -9}]}}",
         "logprob=details.tokens[].logprob", "#0:1=9,t3"},
    };
    CHECK(examples);
    assert_int_equal(read_example(&examples[1], 4096, false).noted, 1);

    static const example cached = {"{'prefill': [{'logprob': null}, {'logprob': null}, {'logprob': -1}]}", "",
                                   ""};
    assert_string_equal(read_example(&cached, 4096, false).text, "#0:2=1");

    static const example refused[] = {
        {"{'prompt_logprobs': [null, {" RANKED(1, -2, 2) ", " RANKED(2, -3, 3) ", " RANKED(3, -1, 1) "}]}",
         "", "return_token_ids=true"},
        {"{'prompt_logprobs': [null, {" RANKED(5, -1, 1) "}], 'prompt_token_ids': [1, 6]}", "",
         "lacks the token"},
        {"{'prompt_logprobs': {'start_indices': [0, 0], 'logprobs': [-1, -2]}}", "", "flat_logprobs=False"},
        {"{'meta_info': {'prompt_tokens': 3}}", "", "logprob_start_len=0"},
        {"{'details': {'prefill': [], 'tokens': [{'id': 3, 'logprob': -9}]}}", "", "decoder_input_details"},
        {"{'doc_id': 0, 'filtered_resps': ['-120.5'], 'loglikelihood': -120.5}", "", "no per-token values"},
    };
    CHECK_REFUSED(refused);
}

/* One prompt has one fingerprint, whichever server scored it and however the list is cut. */
static void fingerprints(void **state)
{
    (void)state;
    static const example sglang = {"{'input_token_logprobs': [[null, 1], [-1, 2], [-1, 3], [-1, 4]]}\n"
                                   "{'input_token_logprobs': [[null, 1], [-1, 2], [-1, 4], [-1, 3]]}",
                                   "", ""};
    static const example vllm = {"{'prompt_logprobs': [null, {'2': -2}, {'3': -2}, {'4': -2}]}", "", ""};
    uint64_t expected = read_example(&vllm, 4096, false).fingerprints[1];
    for (size_t i = 0; i < ET_LENGTH(piece_sizes); i++) {
        listing out = read_example(&sglang, piece_sizes[i], false);
        assert_int_equal(out.fingerprints[1], expected);
        assert_int_not_equal(out.fingerprints[2], expected);
    }
}

#define GOOD "{'doc': 'a', 'nll': [1, 2, 3, 4, 5, 6, 7, 8, 9, 1, 2, 3, 4]}\n"

static void faults(void **state)
{
    (void)state;
    static const example refused[] = {
        {GOOD "{'nll': [1], 'x': [tru]}", "", "line 2: not valid JSON: expected a value at 'tru]}'"},
        {GOOD "{'nll': [1], 'x': [1 2]}", "", "line 2: not valid JSON: expected ',' or ']'"},
        {GOOD "{'nll': [1], 'x': {'a'}}", "", "line 2: not valid JSON: expected ':'"},
        {GOOD "{'nll': [1], 'x': [1}]", "", "line 2: not valid JSON"},
        {GOOD "{'nll': [1,]}", "", "line 2: not valid JSON: expected a value"},
        {GOOD "{'nll': [1.2.3]}", "", "line 2: not valid JSON: expected a value"},
        {GOOD "{'nll': [1], 'x': [1,2,3,\n4.5.6,7,8,9,0]}", "",
         "line 3: not valid JSON: expected a value at '4."},
        {GOOD "{'nll': [1.5,2.5,3.5,],5.5,6.5,7.5]}", "", "line 2: not valid JSON: expected a value at '],"},
        {GOOD "{'nll': [2,.25]}", "", "line 2: not valid JSON: expected a value at '.25"},
        {GOOD "{'nll': [2.,25]}", "", "line 2: not valid JSON: expected a value at '2.,"},
        {GOOD "{'nll': [1, 03]}", "", "line 2: not valid JSON: expected a value at '03"},
        {GOOD "{'nll': [1], 'x': -01.5}", "", "line 2: not valid JSON: expected a value at '-01"},
        {GOOD "{'nll': [None]}", "", "json.dumps"},
        {GOOD "{'nll': [1],}", "", "trailing comma"},
        {GOOD "{'doc': NaN, 'nll': [1]}", "", "in column 'doc' is not a document's id"},
        {GOOD "{'nll': [1], 'x': 'C:\\data'}", "", "line 2: not valid JSON: an unknown escape"},
        {GOOD "{'nll': [1], 'x': 'caf\xe9 au lait'}", "", "line 2: the text is not UTF-8"},
        {GOOD "{'doc': 'b\n" GOOD, "", "line 2: the line ends inside a JSON string"},
        {GOOD "{'nll': [1, 2\n" GOOD, "", "line 3: not valid JSON: expected ',' or ']'"},
        {GOOD "done\n", "", "line 2: not valid JSON: expected an object or a list"},
        {GOOD GOOD "\n{'doc': 'b'}", "", "line 4: nll[] is missing"},
        {GOOD "{'nll': [1]}", "", "line 2: doc is missing"},
        {GOOD "{'doc': 'b', 'nll': 2}", "nll=nll", "line 2: nll[] needs a list but has '2'"},
        {GOOD "{'doc': 'b', 'nll': [1, 'x']}", "", "line 2: nll[] needs a number but has 'x'"},
        {"{'nll': [\n1,\n2,\n\n3,\n4,\n5,\n6,\n-Infinity\n]}", "", "line 9: the value -inf is not finite"},
        {"{'nll': 1}\n\n{'nll': 2}\n{'nll': 9999}", "", "line 4: the value 9999 is a sentinel"},
        {"{'nll': 1, 'pos': 1}\n{'nll': 2, 'pos': -4}", "", "line 2: pos is -4"},
        {"{'nll': [1, 2], 'tokens': [1, 2, 3, 4]}", "",
         "'tokens[]' has the shape [4], which does not fit the shape [2]"},
        {"{'nll': [1], 'loss_mask': [1]}\n{'nll': [1, 2], 'loss_mask': [1]}", "",
         "line 2: loss_mask[] has 1 items for the 2 of nll[]"},
        {"{'nll': [1, 2, 3], 'loss_mask': [1]}", "", "'loss_mask[]' has the shape [1]"},
        {GOOD "{'doc': 'b', 'nll': [true]}", "", "line 2: nll[] needs a number but has 'true'"},
        {GOOD "{'doc': {'n': 1}, 'nll': [1]}", "", "line 2: doc needs a number or text but has an object"},
        {GOOD "{'doc': 'b', 'nll': [1], 'x': ['a': 1]}", "", "line 2: not valid JSON: expected ',' or ']'"},
        {GOOD "{'doc': 'b', 'nll': [1]}]", "", "line 2: not valid JSON: expected an object or a list"},
        {GOOD "{'doc': 'b', 'nll': [1]},\n" GOOD, "", "line 2: not valid JSON: expected an object or a list"},
        {"{'doc': {'0': 'a', '1': 'b'}, 'nll': {'1': 1, '0': 2}}", "",
         "doc.* does not have its keys in the order of nll.*"},
        {"{'nll': [3, 7, 7], 'length': 1}", "", "length=none"},
        {"{'nll': [1], 'nll': [2]}", "", "'nll' twice"},
        {"{'nll': [9, 1, 2], 'mask': [0, 1, 1]}", "", "add left=padding if"},
    };
    CHECK_REFUSED(refused);
}

static void every_cut_is_refused(void **state)
{
    (void)state;
    static const char whole[] =
        "{'doc': '\xc3\xa9\\u00e9', 'nll': [null, 1.5e0, 2], 'x': {'y': [true, 'a, b']}}";
    char json[sizeof GOOD + sizeof whole];
    for (int size = 1; size < (int)strlen(whole); size++) {
        et_format_into(json, sizeof json, "%s%.*s", GOOD, size, whole);
        check_all(&(example){json, "", "line 2: the JSON is truncated"}, 1, true);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lists),         cmocka_unit_test(parallel_lists),
        cmocka_unit_test(left_padding),  cmocka_unit_test(tables),
        cmocka_unit_test(own_paths),     cmocka_unit_test(openai),
        cmocka_unit_test(other_servers), cmocka_unit_test(fingerprints),
        cmocka_unit_test(faults),        cmocka_unit_test(every_cut_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
