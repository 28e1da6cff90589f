#include "result/tokens.h"

#include "analysis/common/nearest.h"
#include "analysis/tokens/ngrams.h"
#include "base/text.h"
#include "result/excerpts.h"
#include "result/terms.h"

/* Unrounded losses leave a few tokens in a hundred unchanged, which are those that the model is sure of. */
static bool has_many_unchanged(const et_gains *gains)
{
    return gains->unchanged > 0.1;
}

static double token_share(const et_gains *gains, const et_subset_gain *subset)
{
    return subset->tokens / gains->subsets[ET_KNOWN].tokens;
}

static double share_of_gain(const et_gains *gains, double nats)
{
    return et_excludes_zero(gains->long_range) ? nats / gains->long_range.value : NAN;
}

static void add_subset(et_table *table, const et_gains *gains, const char *by, const char *name,
                       const et_subset_gain *subset)
{
    et_add_row(table, ET_T(by), ET_T(name), ET_N(round(subset->tokens)), ET_N(token_share(gains, subset)),
               ET_ESTIMATE_CELLS(subset->mean), ET_ESTIMATE_CELLS(subset->part),
               ET_N(share_of_gain(gains, subset->part.value)));
}

/* A kind of token. One with no label has no bar, and has a row only if it has tokens. */
typedef struct token_kind {
    et_subset subset;
    const char *name, *label;
} token_kind;

static const token_kind by_last_seen[] = {
    {ET_SEEN_WITHIN, "within the horizon", "last seen within the horizon"},
    {ET_SEEN_BEYOND, "only beyond it", "seen only beyond the horizon"},
    {ET_UNSEEN, "never", "never seen"},
    {ET_NO_CODE, "unknown token", NULL}};
static const token_kind by_frequency[] = {
    {ET_FREQUENT, "frequent", "frequent"}, {ET_RARE, "rare", "rare"}, {ET_NO_CODE, "unknown token", NULL}};
static const token_kind by_ngram[] = {
    {ET_NGRAM_WITHIN, "within the horizon", "3-gram seen within the horizon"},
    {ET_NGRAM_BEYOND, "only beyond it", "3-gram seen only beyond it"},
    {ET_NGRAM_UNSEEN, "never", "3-gram never seen"},
    {ET_NO_CODE, "unknown token", NULL}};
static const token_kind by_class[] = {{ET_WORD_START, "word start", "word starts"},
                                      {ET_INSIDE_WORD, "inside a word", "inside a word"},
                                      {ET_NUMERAL, "digits", "digits"},
                                      {ET_PUNCTUATION, "punctuation", "punctuation"},
                                      {ET_SPACING, "white space", NULL},
                                      {ET_PART_OF_CHARACTER, "part of a character", NULL},
                                      {ET_NO_TEXT, "unknown token", NULL}};

_Static_assert(ET_NGRAM_LENGTH == 3, "the labels and the note say so");

static void add_kinds(et_table *table, et_figure *figure, const et_gains *gains, const char *by,
                      const token_kind *kinds, size_t count)
{
    for (const token_kind *kind = kinds; kind < kinds + count; kind++) {
        const et_subset_gain *subset = &gains->subsets[kind->subset];
        if (kind->label || subset->tokens)
            add_subset(table, gains, by, kind->name, subset);
        if (kind->label)
            et_add_point(figure, et_point_of(0, subset->mean, kind->label));
    }
}

static void add_domains(et_table *table, const et_gains *gains)
{
    for (size_t i = 0; i < gains->domains.count; i++) {
        const et_domain_gain *domain = &gains->domains.at[i];
        add_subset(table, gains, "group", domain->label ? domain->label : "(none)", &domain->gain);
    }
}

static void say_kinds(et_result *result, const et_gains *gains)
{
    const et_subset_gain *far = &gains->subsets[ET_SEEN_BEYOND];
    if (!isnan(far->mean.low))
        et_say(result, ET_VERDICT,
               "The %.1f%% that were seen only beyond the horizon gain %.3f nats each (%.3f to %.3f).",
               100 * token_share(gains, far), far->mean.value, far->mean.low, far->mean.high);
    const et_vocabulary *vocabulary = gains->vocabulary;
    et_say(result, ET_NOTE,
           "'Never' means not in the candidate's context. A token's n-gram is itself and the two before it. "
           "Frequent tokens are the commonest %llu of the %llu different ones in this text, which occur %llu "
           "times or more.",
           (unsigned long long)vocabulary->frequent_types, (unsigned long long)vocabulary->types,
           (unsigned long long)vocabulary->least_frequent_count);
    if (gains->base.runs[1].facts.selected_largest > ET_MOST_LOOK_BACK)
        et_say(result, ET_NOTE, "An n-gram is looked for only in the last %d tokens.", ET_MOST_LOOK_BACK);
    if (!gains->text.speller.source)
        et_say(result, ET_NOTE, "The subsets by class need the tokens' text, which earlytok score stores.");
}

static void add_subsets(et_result *result, const et_gains *gains)
{
    static const et_column columns[] = {{"by", "by", ET_TEXT},
                                        {"subset", "subset", ET_TEXT},
                                        {"tokens", NULL, ET_COUNT},
                                        {"token_share", "of tokens", ET_SHARE},
                                        ET_ESTIMATE_COLUMNS("mean.", "nats", "mean gain", ET_NATS),
                                        {"part.nats", "adds", ET_NATS},
                                        {"part.se", NULL, ET_NATS},
                                        {"part.low", NULL, ET_NATS},
                                        {"part.high", NULL, ET_NATS},
                                        {"share", "share", ET_SHARE}};
    et_table *table =
        et_add_table(result, "subsets", "The long-range gain by subset of the tokens beyond the horizon",
                     "subsets[]", columns);
    add_subset(table, gains, "all", "all", &gains->subsets[ET_KNOWN]);
    et_say(result, ET_NOTE,
           "A mean gain is over a subset's own tokens. What it adds is spread over all tokens, as long_range "
           "is. The subsets' intervals, that of 'all' too, allow for a rare document that holds much of the "
           "gain, so they can be wider than that of long_range.");
    if (!gains->vocabulary || !gains->vocabulary->types) {
        add_domains(table, gains);
        et_say(result, ET_NOTE, "No dump has a token column, which the subsets by kind of token need.");
        return;
    }
    static const et_figure_style style = {.plot = ET_BARS,
                                          .title = "Which tokens gain from context beyond the horizon",
                                          .x_label = "Mean gain (nats a token)"};
    et_figure *figure = et_add_figure(result, "subsets", &style);
    add_kinds(table, figure, gains, "last_seen", by_last_seen, ET_LENGTH(by_last_seen));
    add_kinds(table, figure, gains, "frequency", by_frequency, ET_LENGTH(by_frequency));
    add_domains(table, gains);
    add_kinds(table, figure, gains, "ngram", by_ngram, ET_LENGTH(by_ngram));
    if (gains->text.speller.source)
        add_kinds(table, figure, gains, "class", by_class, ET_LENGTH(by_class));
    say_kinds(result, gains);
}

static void add_quantiles(et_result *result, const et_gains *gains)
{
    static const et_column columns[] = {{"quantile", "quantile", ET_SHARE},
                                        {"nats", "gain", ET_NATS},
                                        {"low", "interval", ET_LOW},
                                        {"high", "", ET_HIGH}};
    static const et_figure_style style = {
        .plot = ET_BARS, .title = "Quantiles of a token's long-range gain", .x_label = "Gain (nats)"};
    et_table *table = et_add_table(result, "quantiles", style.title, "quantiles[]", columns);
    et_figure *figure = et_add_figure(result, "quantiles", &style);
    for (size_t i = 0; i < ET_GAIN_QUANTILES; i++) {
        const struct et_gain_quantile *quantile = &gains->quantiles[i];
        et_phrase label = et_phrase_of("%g%%", 100 * quantile->share);
        et_add_row(table, ET_N(quantile->share), ET_INTERVAL_CELLS(quantile->gain));
        et_add_point(figure, et_point_of(0, quantile->gain, label.text));
    }
    et_say(result, ET_NOTE,
           "Quantiles and the top and bottom 1%% come from a histogram that resolves a gain to 1 part in 32, "
           "and counts one under 0.00013 nats as 0.");
    if (has_many_unchanged(gains))
        et_say(result, ET_NOTE,
               "So many unchanged tokens are a sign of losses that were stored rounded. At 8 significant "
               "bits, as in bfloat16, a loss of 3 moves in steps of 0.016 nats. Quantiles then fall on the "
               "steps, their intervals can be too narrow, and fewer tokens count as helped. Means are hardly "
               "affected.");
}

static void add_tails(et_result *result, const et_gains *gains)
{
    static const et_column columns[] = {{"tail", "tokens", ET_TEXT},
                                        {"token_share", "of tokens", ET_SHARE},
                                        ET_ESTIMATE_COLUMNS("", "nats", "adds", ET_NATS),
                                        {"share", "share", ET_SHARE}};
    double helped = token_share(gains, &gains->subsets[ET_HELPED]);
    const struct {
        const char *name;
        double token_share;
        et_estimate part;
    } tails[] = {{"top", ET_GAIN_TAIL, gains->top},
                 {"helped", helped, gains->subsets[ET_HELPED].part},
                 {"others", 1 - helped, gains->unhelped},
                 {"bottom", ET_GAIN_TAIL, gains->bottom}};
    et_table *table = et_add_table(result, "tails", "How concentrated the gain is", "tails{}", columns);
    for (size_t i = 0; i < ET_LENGTH(tails); i++)
        et_add_row(table, ET_T(tails[i].name), ET_N(tails[i].token_share), ET_ESTIMATE_CELLS(tails[i].part),
                   ET_N(share_of_gain(gains, tails[i].part.value)));
    et_phrase changes = et_phrase_of("%.0f%% are helped", 100 * helped);
    if (has_many_unchanged(gains))
        et_add_words(&changes, " and %.0f%% unchanged", 100 * gains->unchanged);
    et_say(result, ET_VERDICT,
           "Of the tokens beyond the horizon, %s; the top 1%% add %.4f nats and the bottom 1%% %.4f.",
           changes.text, gains->top.value, gains->bottom.value);
}

static void add_document(et_table *table, const et_gains *gains, const char *rank,
                         const et_document_gain *document)
{
    double part = document->gain / gains->coverage / gains->split->tokens;
    et_add_row(table, ET_T(rank), ET_T(*document->name ? document->name : NULL),
               ET_N(round(document->tokens)), ET_N(document->gain / document->tokens), ET_N(part),
               ET_N(share_of_gain(gains, part)));
}

static void add_documents(et_result *result, const et_gains *gains)
{
    static const et_column columns[] = {{"rank", "rank", ET_TEXT},      {"doc", "document", ET_TEXT},
                                        {"tokens", "tokens", ET_COUNT}, {"mean", "mean gain", ET_NATS},
                                        {"nats", "adds", ET_NATS},      {"share", "share", ET_SHARE}};
    et_table *table =
        et_add_table(result, "documents", "The documents that add most and least", "documents[]", columns);
    for (size_t i = 0; i < gains->best.count; i++)
        add_document(table, gains, "best", &gains->best.at[i]);
    if (gains->rest.tokens > 0)
        add_document(table, gains, "the rest", &gains->rest);
    for (size_t i = gains->worst.count; i-- > 0;)
        add_document(table, gains, "worst", &gains->worst.at[i]);
}

static void add_summary(et_result *result, const et_gains *gains, const char *name)
{
    static const et_column columns[] = {{"candidate", NULL, ET_TEXT},
                                        {"horizon", "horizon", ET_INDEX},
                                        {"horizon_source", "horizon from", ET_TEXT},
                                        {"tokens", "tokens", ET_COUNT},
                                        {"tokens_beyond", "beyond the horizon", ET_COUNT},
                                        {"tokens_known", "and scored at it too", ET_COUNT},
                                        ET_ESTIMATE_COLUMNS("long_range.", "nats", "long_range", ET_NATS),
                                        {"long_range.status", "status", ET_TEXT}};
    const et_split *split = gains->split;
    long long horizon = split->terms.horizon;
    et_add_row(et_add_table(result, "summary", "The whole", "", columns), ET_T(name), ET_N(horizon),
               ET_T(et_horizon_source_name(gains->with_baseline->horizon_source)), ET_N(split->tokens),
               ET_N(gains->beyond), ET_N(gains->known), ET_ESTIMATE_CELLS(gains->long_range),
               ET_T(et_standing_name(gains->standing)));
    if (gains->standing == ET_ESTIMATED)
        et_say(result, ET_NOTE,
               "Only %.0f%% of the tokens beyond the horizon are scored at it too. They stand for the rest, "
               "so what each subset adds is an estimate.",
               100 * gains->coverage);
    if (gains->standing == ET_SAMPLED)
        et_say(
            result, ET_NOTE,
            "A sample scores %.0f%% of the tokens beyond the horizon at it too. They are weighted to stand "
            "for all, in the counts of tokens as well, and the intervals take in the noise of sampling. The "
            "order of the documents is partly that noise.",
            100 * gains->known / gains->beyond);
    if (split->has_stand_in || gains->standing != ET_MEASURED)
        et_say(result, ET_NOTE,
               "Contexts from %lld to %lld stand for the horizon, which adds a little to the gains.",
               (long long)et_least_stand_in(horizon), horizon);
    et_say(
        result, ET_METHOD,
        "A token's long-range gain is the candidate's loss at the horizon less its loss at its own context. "
        "Subsets follow Sun et al. (2021), and each way of dividing the tokens adds up to long_range.");
}

et_result *et_present_gains(const et_gains *gains, const et_name *names)
{
    et_result *result = et_result_new("tokens", "Which tokens the long-range gain comes from");
    const char *name = et_run_name(names, &gains->base.runs[1]);
    if (gains->is_lacking) {
        et_say(result, ET_NOTE, "There are no gains by token for %s: %s; %s.", name,
               gains->base.refusal.cause, gains->base.refusal.remedy);
        return result;
    }
    et_say(result, ET_VERDICT, "Context beyond %lld tokens is worth %s%s to %s.",
           (long long)gains->split->terms.horizon, gains->standing == ET_ESTIMATED ? "an estimated " : "",
           et_estimate_phrase(gains->long_range, 4, "nats").text, name);
    if (gains->with_baseline->text)
        et_say(
            result, ET_NOTE,
            "%s has another tokenizer, so it serves only to choose the horizon. The tokens, and the nats a "
            "token, are those of %s.",
            et_run_name(names, &gains->with_baseline->base.runs[0]), name);
    add_subsets(result, gains);
    add_tails(result, gains);
    add_quantiles(result, gains);
    add_documents(result, gains);
    add_summary(result, gains, name);
    et_show_excerpts(result, gains);
    et_say_runs(result, &gains->base, names);
    et_say_intervals(result, &gains->base.groups, gains->split->options.confidence);
    return result;
}
