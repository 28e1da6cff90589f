/* What was understood of each dump, every finding, and whether the dumps pair. */
#include "analysis/common/paired.h"
#include "api/options.h"
#include "base/text.h"

#include <stdlib.h>

#define EVERY_COLUMN                                                                                         \
    (ET_FIELD_BIT(ET_FIELD_TOKEN) | ET_FIELD_BIT(ET_FIELD_BYTES) | ET_FIELD_BIT(ET_FIELD_DOMAIN))

static const et_column dump_columns[] = {{"name", "run", ET_TEXT},
                                         {"path", NULL, ET_TEXT},
                                         {"format", "format", ET_TEXT},
                                         {"layout", "layout", ET_TEXT},
                                         {"unit", "unit", ET_TEXT},
                                         {"shards", "shards", ET_COUNT},
                                         {"bytes", "bytes", ET_COUNT},
                                         {"streams", "streams", ET_FLAG},
                                         {"model", "model", ET_TEXT},
                                         {"position_method", "positions", ET_TEXT},
                                         {"train_length", "trained at", ET_INDEX}};

static const et_column field_columns[] = {
    {"name", "run", ET_TEXT}, {"field", "field", ET_TEXT}, {"from", "from", ET_TEXT}};

static const et_column protocol_columns[] = {{"name", "run", ET_TEXT},
                                             {"protocol", "seen in the scores", ET_TEXT},
                                             {"window", NULL, ET_INDEX},
                                             {"stride", NULL, ET_INDEX},
                                             {"stated_window", "stated window", ET_INDEX},
                                             {"stated_stride", "stated stride", ET_INDEX},
                                             {"largest_context", "largest context", ET_INDEX},
                                             {"all_positions", "all positions", ET_FLAG}};

static const et_column count_columns[] = {{"name", "run", ET_TEXT},
                                          {"documents", "documents", ET_COUNT},
                                          {"tokens", "tokens", ET_COUNT},
                                          {"scored", "scored", ET_COUNT},
                                          {"unscored", "first tokens", ET_COUNT},
                                          {"masked", "masked", ET_COUNT},
                                          {"repeated", "repeated", ET_COUNT},
                                          {"skipped", "skipped", ET_COUNT}};

static const et_column pair_columns[] = {{"name", "run", ET_TEXT},    {"with", "with", ET_TEXT},
                                         {"pairs", "pairs", ET_FLAG}, {"tokens", "tokens shared", ET_COUNT},
                                         {"shift", NULL, ET_REAL},    {"detail", "evidence", ET_TEXT}};

typedef struct output {
    et_result *result;
    et_table *dumps, *protocols, *counts, *fields, *pairs;
} output;

static const char *unless_empty(const char *text)
{
    return *text ? text : NULL;
}

static const char *unit_of(const et_dump *dump)
{
    double nats = fabs(dump->info.scale);
    return nats == 1 ? "nats" : nats < 1 ? "bits" : "log10";
}

/* Where a field that the file lacks comes from; NULL if it has no stand-in. */
static const char *implied_source(const et_dump *dump, et_field field)
{
    const et_info *info = &dump->info;
    bool is_each_a_document = dump->keys.rows == ET_ROWS_DOCUMENTS ||
                              (info->layout == ET_LAYOUT_LIST && dump->keys.rows != ET_ROWS_STREAM);
    if (field == ET_FIELD_DOC && info->fingerprints)
        return "(each document is known by its tokens)";
    if (field == ET_FIELD_DOC)
        return is_each_a_document ? "(each list or row is a document, counted in order)"
                                  : "(the rows continue one another)";
    if (field != ET_FIELD_POS && (field != ET_FIELD_CONTEXT || !dump->has_context))
        return NULL;
    if (dump->preset)
        return "(the tool's protocol)";
    if (field == ET_FIELD_POS)
        return info->layout == ET_LAYOUT_WINDOW && !dump->protocol.window
                   ? "(the row's start plus the context)"
                   : "(counted in order)";
    if (dump->protocol.window == ET_WINDOW_FULL)
        return "(the position, since the model saw the whole prefix)";
    return dump->protocol.window ? "(the position, under the stated window and stride)"
                                 : "(the place in the row or list)";
}

static void add_fields(const output *to, const char *name, const et_dump *dump)
{
    for (et_field field = 0; field < ET_FIELDS; field++) {
        const char *source = dump->info.source[field];
        if (!dump->info.has[field])
            source = implied_source(dump, field);
        if (source)
            et_add_row(to->fields, ET_T(name), ET_T(et_field_name(field)),
                       ET_T(*source ? source : "(unnamed values)"));
    }
}

/* A tool's own numbers are not earlytok's, and a selection is not what was stated. */
static void say_if_not_as_stated(const output *to, const char *name, const et_dump *dump,
                                 et_run_protocol seen)
{
    long long window = dump->metadata.window, stride = dump->metadata.stride;
    if (dump->preset || dump->keys.at_window || !seen.window || window == ET_WINDOW_FULL)
        return;
    bool has_other_window = window && (seen.window > window || (seen.has_slid && seen.window < window - 1));
    bool has_other_stride = stride && seen.has_slid && stride != seen.stride &&
                            stride != seen.stride + (seen.stride == seen.window);
    if (has_other_window || has_other_stride)
        et_say(to->result, ET_FINDING,
               "%s: its stated %s is %lld, but its scores show %s. The scores are what is used.", name,
               has_other_window ? "window" : "stride", has_other_window ? window : stride, seen.text);
}

static void add_protocol(const output *to, const char *name, et_dump *dump, const et_facts *facts)
{
    et_run_protocol seen = et_protocol_of(dump, facts);
    int64_t window = dump->metadata.window == ET_WINDOW_FULL ? 0 : dump->metadata.window;
    et_add_row(to->protocols, ET_T(name), ET_T(seen.text), ET_N(et_unless_zero(seen.window)),
               ET_N(et_unless_zero(seen.stride)), ET_N(et_unless_zero(window)),
               ET_N(et_unless_zero(dump->metadata.stride)), ET_N(et_unless_zero(facts->largest)),
               ET_N(facts->scores > facts->tokens));
    say_if_not_as_stated(to, name, dump, seen);
    et_error lack;
    if (et_dump_require_context(dump, &lack))
        et_say(to->result, ET_NOTE, "%s gives only a perplexity, since %s; %s.", name, lack.cause,
               lack.remedy);
}

static void add_dump(const output *to, const char *name, et_dump *dump, const et_facts *facts)
{
    static const char *const layouts[] = {
        [ET_LAYOUT_TABLE] = "table", [ET_LAYOUT_WINDOW] = "window", [ET_LAYOUT_LIST] = "list"};
    const et_metadata *metadata = &dump->metadata;
    et_add_row(to->dumps, ET_T(name), ET_T(dump->path), ET_T(dump->info.format),
               ET_T(layouts[dump->info.layout]), ET_T(unit_of(dump)), ET_N(dump->shards.count),
               ET_N(et_unless_zero((int64_t)dump->size)), ET_N(!facts->was_sorted),
               ET_T(unless_empty(metadata->model)), ET_T(unless_empty(metadata->position_method)),
               ET_N(et_unless_zero(metadata->train_length)));
    add_protocol(to, name, dump, facts);
    et_add_row(to->counts, ET_T(name), ET_N(facts->documents), ET_N(facts->tokens), ET_N(facts->scores),
               ET_N(facts->unscored), ET_N(facts->masked), ET_N(facts->repeated), ET_N(facts->skipped));
    add_fields(to, name, dump);
    if (facts->was_sorted)
        et_say(to->result, ET_NOTE,
               "%s is not in order of document and position, so it is sorted in memory and does not stream.",
               name);
    et_say_findings(to->result, name, dump, facts);
}

static int check_dump(const output *to, const char *name, et_dump *dump, const et_options *options,
                      et_error *error)
{
    et_scan *scan = et_scan_open(&dump, 1, EVERY_COLUMN, options, error);
    int status = scan ? et_scan_run(scan, &(et_pass){0}, error) : -1;
    if (!status)
        add_dump(to, name, dump, et_scan_facts(scan, 0));
    et_scan_close(scan);
    return status;
}

static void describe_agreement(const et_paired *paired, char *text, size_t size)
{
    const et_agreement *seen = &paired->agreements[1];
    double correlation = et_loss_correlation(seen);
    if (seen->compared && !seen->mismatched)
        et_format_into(text, size, "the tokens are the same");
    else if (et_judge_agreement(seen, paired->dumps[0], paired->dumps[1]) == ET_TEXTS_AGREE)
        et_format_into(text, size, "the losses correlate (r = %.2f)", correlation);
    else
        et_format_into(text, size, "the positions pair, but nothing confirms that the text is the same");
}

/* Each dump has passed its own check by now, so a refusal is about the pair. That is no fault in either. */
static int check_pair(const output *to, et_dump *const dumps[2], const char *const names[2],
                      const et_options *options, et_error *error)
{
    et_paired paired;
    char detail[sizeof *error];
    int status = et_paired_open(&paired, dumps, 2, 2, 0, options, error) ||
                 et_paired_run(&paired, &(et_pass){0}, error);
    if (!status) {
        describe_agreement(&paired, detail, sizeof detail);
        et_add_row(to->pairs, ET_T(names[1]), ET_T(names[0]), ET_N(1), ET_N(paired.agreements[1].shared),
                   ET_N(et_scan_shift(paired.scan, 1) - et_scan_shift(paired.scan, 0)), ET_T(detail));
    } else if (error->status == ET_ERROR_INPUT) {
        et_add_row(to->pairs, ET_T(names[1]), ET_T(names[0]), ET_N(0), ET_N(NAN), ET_N(NAN),
                   ET_T(error->cause));
        et_say(to->result, ET_FINDING, "%s does not pair with %s: %s", names[1], names[0],
               et_error_message(error, detail, sizeof detail));
        status = 0;
    }
    et_paired_close(&paired);
    return status;
}

static output start_output(void)
{
    output to = {.result = et_result_new("check", "What earlytok understood")};
    to.dumps = et_add_table(to.result, "dumps", "Dumps", "runs[]", dump_columns, ET_LENGTH(dump_columns));
    to.protocols = et_add_table(to.result, "protocols", "Protocol", "runs[]", protocol_columns,
                                ET_LENGTH(protocol_columns));
    to.counts =
        et_add_table(to.result, "counts", "Counts", "runs[]", count_columns, ET_LENGTH(count_columns));
    to.fields = et_add_table(to.result, "fields", "Fields", "runs[].fields[]", field_columns,
                             ET_LENGTH(field_columns));
    to.pairs = et_add_table(to.result, "pairs", "Pairing", "pairs[]", pair_columns, ET_LENGTH(pair_columns));
    return to;
}

static void say_verdict(et_result *result)
{
    size_t count = 0;
    while (et_result_finding(result, count))
        count++;
    if (count)
        et_say(result, ET_VERDICT, "Every score was read, with %zu finding%s.", count, count > 1 ? "s" : "");
    else
        et_say(result, ET_VERDICT, "Every score was read, with no findings.");
}

et_result *et_check(et_dump *const *dumps, size_t count, const et_options *options, et_error *error)
{
    et_name *names = et_options_allow(options, "", error) ? NULL : et_name_runs(dumps, count, 1, error);
    if (!names)
        return NULL;
    output to = start_output();
    int status = to.result ? 0 : et_fail_memory(error);
    for (size_t i = 0; i < count && !status; i++)
        status = check_dump(&to, names[i].text, dumps[i], options, error);
    for (size_t first = 0, i = 1; i < count && !status; i++)
        if (!dumps[first]->has_context)
            first = i;
        else if (dumps[i]->has_context)
            status = check_pair(&to, (et_dump *[]){dumps[first], dumps[i]},
                                (const char *[]){names[first].text, names[i].text}, options, error);
    if (!status)
        say_verdict(to.result);
    free(names);
    return et_result_finish(to.result, status, error);
}
