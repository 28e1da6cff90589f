#include "result/check.h"

#include "analysis/common/protocol.h"
#include "base/text.h"
#include "result/phrase.h"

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
                                          {"skipped", "skipped", ET_COUNT},
                                          {"zero_share", "zeros", ET_SHARE}};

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

static void say_misstatement(const output *to, const char *name, const et_checked_run *checked)
{
    const et_run *run = checked->base.runs;
    bool is_window = checked->misstatement == ET_OTHER_WINDOW;
    long long stated = is_window ? run->dump->metadata.window : run->dump->metadata.stride;
    et_say(to->result, ET_FINDING,
           "%s: its stated %s is %lld, but its scores show %s. The scores are what is used.", name,
           is_window ? "window" : "stride", stated, et_name_protocol(run).text);
}

static void add_protocol(const output *to, const char *name, const et_run *run)
{
    const et_dump *dump = run->dump;
    const et_facts *facts = &run->facts;
    et_run_protocol seen = et_protocol_of(run);
    et_protocol_name protocol = et_name_protocol(run);
    int64_t window = dump->metadata.window == ET_WINDOW_FULL ? 0 : dump->metadata.window;
    et_add_row(to->protocols, ET_T(name), ET_T(protocol.text), ET_N(et_unless_zero(seen.window)),
               ET_N(et_unless_zero(seen.stride)), ET_N(et_unless_zero(window)),
               ET_N(et_unless_zero(dump->metadata.stride)), ET_N(et_unless_zero(facts->largest)),
               ET_N(facts->scores > facts->tokens));
    et_error lack;
    if (et_require_context(run, 1, &lack))
        et_say(to->result, ET_NOTE, "%s gives only a perplexity, since %s; %s.", name, lack.cause,
               lack.remedy);
}

static void say_access(const output *to, const char *name, et_access access)
{
    static const char *const reasons[] = {
        [ET_SOUGHT] = "has its documents in another order than the dumps that it is read with",
        [ET_SPILLED_FOR_DOCUMENTS] = "has its documents in another order than the dumps that it is read with",
        [ET_SPILLED_FOR_ROWS] = "is not in order of document and position",
        [ET_SPILLED_FOR_OVERLAP] = "has windows that overlap too deeply to be held in memory",
        [ET_SPILLED_FOR_ROOM] = "is one of more dumps than can be kept open together"};
    et_say(to->result, ET_NOTE, "%s %s, so it does not stream: it is %s.", name, reasons[access],
           access == ET_SOUGHT ? "read twice, the second time by seeking"
                               : "sorted through a temporary file in TMPDIR");
}

static void add_dump(const output *to, const char *name, const et_checked_run *checked)
{
    static const char *const layouts[] = {
        [ET_LAYOUT_TABLE] = "table", [ET_LAYOUT_WINDOW] = "window", [ET_LAYOUT_LIST] = "list"};
    const et_run *run = checked->base.runs;
    const et_dump *dump = run->dump;
    const et_facts *facts = &run->facts;
    const et_metadata *metadata = &dump->metadata;
    et_add_row(to->dumps, ET_T(name), ET_T(dump->path), ET_T(dump->info.format),
               ET_T(layouts[dump->info.layout]), ET_T(unit_of(dump)), ET_N(dump->shards.count),
               ET_N(et_unless_zero((int64_t)dump->shards.size)), ET_N(facts->access == ET_STREAMED),
               ET_T(unless_empty(metadata->model)), ET_T(unless_empty(metadata->position_method)),
               ET_N(et_unless_zero(metadata->train_length)));
    add_protocol(to, name, run);
    if (checked->misstatement != ET_AS_STATED)
        say_misstatement(to, name, checked);
    et_add_row(to->counts, ET_T(name), ET_N(facts->documents), ET_N(facts->tokens), ET_N(facts->scores),
               ET_N(facts->cells.unscored), ET_N(facts->cells.masked), ET_N(facts->repeated),
               ET_N(facts->cells.skipped), ET_N(facts->cells.zero_share));
    add_fields(to, name, dump);
    if (facts->access != ET_STREAMED)
        say_access(to, name, facts->access);
    et_say_findings(to->result, name, run);
}

static et_phrase describe_evidence(const et_checked_pair *pair)
{
    if (pair->evidence == ET_TOKENS_MATCH)
        return (et_phrase){"the tokens are the same"};
    if (pair->evidence == ET_LOSSES_CORRELATE)
        return et_phrase_of("the losses correlate (r = %.2f)", pair->correlation);
    return (et_phrase){"the positions pair, but nothing confirms that the text is the same"};
}

static void add_pair(const output *to, const et_checked_pair *pair, const et_name *names)
{
    const char *reference = names[pair->dumps[0]].text, *name = names[pair->dumps[1]].text;
    if (pair->evidence != ET_REFUSED_PAIR) {
        et_phrase evidence = describe_evidence(pair);
        et_add_row(to->pairs, ET_T(name), ET_T(reference), ET_N(1), ET_N(pair->tokens), ET_N(pair->shift),
                   ET_T(evidence.text));
        return;
    }
    char message[sizeof pair->refusal];
    et_add_row(to->pairs, ET_T(name), ET_T(reference), ET_N(0), ET_N(NAN), ET_N(NAN),
               ET_T(pair->refusal.cause));
    et_say(to->result, ET_FINDING, "%s does not pair with %s: %s", name, reference,
           et_error_message(&pair->refusal, message, sizeof message));
}

static output start_output(void)
{
    output to = {.result = et_result_new("check", "What earlytok understood")};
    to.dumps = et_add_table(to.result, "dumps", "Dumps", "runs[]", dump_columns);
    to.protocols = et_add_table(to.result, "protocols", "Protocol", "runs[]", protocol_columns);
    to.counts = et_add_table(to.result, "counts", "Counts", "runs[]", count_columns);
    to.fields = et_add_table(to.result, "fields", "Fields", "runs[].fields[]", field_columns);
    to.pairs = et_add_table(to.result, "pairs", "Pairing", "pairs[]", pair_columns);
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

et_result *et_present_check(const et_checked_run *const *runs, size_t run_count, const et_checked_pair *pairs,
                            size_t pair_count, const et_name *names)
{
    output to = start_output();
    if (!to.result)
        return NULL;
    for (size_t i = 0; i < run_count; i++)
        add_dump(&to, et_run_name(names, runs[i]->base.runs), runs[i]);
    for (size_t i = 0; i < pair_count; i++)
        add_pair(&to, &pairs[i], names);
    say_verdict(to.result);
    return to.result;
}
