/* Where the long-range gain comes from, as tables, figures and sentences. */
#include "analysis/common/nearest.h"
#include "analysis/split/advice.h"
#include "analysis/tokens/gains.h"
#include "analysis/tokens/longppl.h"
#include "api/options.h"
#include "base/text.h"
#include "result/terms.h"

#include <stdlib.h>

enum { LACKS_GAINS = 1 };

#define TAIL 0.01
/* With a known gain for fewer of the tokens beyond the horizon than this, they cannot stand for the rest. */
#define LEAST_COVERAGE (1.0 / 16)

typedef struct output {
    et_result *result;
    const et_paired *paired;
    const et_split *split;
    const et_gains *gains;
    double confidence;
    double known, coverage; /* tokens whose gain is known, and their share of those beyond the horizon */
    et_estimate whole;
    et_table *subsets;
} output;

static size_t gain_of(size_t subset)
{
    return subset * ET_SUBSET + ET_SUBSET_GAIN;
}

static size_t tokens_of(size_t subset)
{
    return subset * ET_SUBSET + ET_SUBSET_TOKENS;
}

/* From a sum over the known gains to one over all of them. */
static et_estimate scaled(const output *to, et_estimate e)
{
    return et_divided(e, to->coverage);
}

/* What a subset adds to long_range, in nats for each shared token. */
static et_estimate part_of(const output *to, const et_groups *groups, size_t subset)
{
    return scaled(to, et_ratio(groups, gain_of(subset), tokens_of(ET_ALL_SHARED), to->confidence));
}

static double share_of(const output *to, double nats)
{
    return et_excludes_zero(to->whole) ? nats / to->whole.value : NAN;
}

static void add_subset(const output *to, const char *by, const char *name, const et_groups *groups,
                       size_t subset)
{
    double tokens = et_total(groups, tokens_of(subset));
    et_estimate mean = et_ratio(groups, gain_of(subset), tokens_of(subset), to->confidence);
    et_estimate part = part_of(to, groups, subset);
    et_add_row(to->subsets, ET_T(by), ET_T(name), ET_N(tokens), ET_N(tokens / to->known),
               ET_ESTIMATE_CELLS(mean), ET_ESTIMATE_CELLS(part), ET_N(share_of(to, part.value)));
}

static void add_kinds(output *to)
{
    static const struct {
        size_t subset;
        const char *by, *name, *label;
    } kinds[] = {{ET_SEEN_WITHIN, "last_seen", "within the horizon", "last seen within the horizon"},
                 {ET_SEEN_BEYOND, "last_seen", "only beyond it", "seen only beyond the horizon"},
                 {ET_UNSEEN, "last_seen", "never", "never seen"},
                 {ET_NO_CODE, "last_seen", "unknown token", NULL},
                 {ET_FREQUENT, "frequency", "frequent", "frequent"},
                 {ET_RARE, "frequency", "rare", "rare"},
                 {ET_NO_CODE, "frequency", "unknown token", NULL}};
    static const et_figure_style style = {.plot = ET_BARS,
                                          .title = "Which tokens gain from context beyond the horizon",
                                          .x_label = "Mean gain (nats a token)"};
    const et_groups *groups = &to->gains->groups;
    const et_vocabulary *vocabulary = &to->gains->vocabulary;
    et_figure *figure = et_add_figure(to->result, "subsets", &style);
    for (size_t i = 0; i < ET_LENGTH(kinds); i++) {
        size_t subset = kinds[i].subset;
        et_estimate mean = et_ratio(groups, gain_of(subset), tokens_of(subset), to->confidence);
        if (kinds[i].label || !isnan(mean.value))
            add_subset(to, kinds[i].by, kinds[i].name, groups, subset);
        if (kinds[i].label)
            et_add_point(figure, et_point_of(0, mean, kinds[i].label));
    }
    et_estimate far = et_ratio(groups, gain_of(ET_SEEN_BEYOND), tokens_of(ET_SEEN_BEYOND), to->confidence);
    if (!isnan(far.low))
        et_say(to->result, ET_VERDICT,
               "The %.1f%% that were seen only beyond the horizon gain %.3f nats each (%.3f to %.3f).",
               100 * et_total(groups, tokens_of(ET_SEEN_BEYOND)) / to->known, far.value, far.low, far.high);
    et_say(to->result, ET_NOTE,
           "'Never' means not in the candidate's context. Frequent tokens are the commonest %llu of the %llu "
           "different ones in this text, which occur %llu times or more.",
           (unsigned long long)vocabulary->frequent_types, (unsigned long long)vocabulary->types,
           (unsigned long long)vocabulary->least_frequent_count);
}

static void add_subsets(output *to)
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
    const et_bridge *scan = to->paired->scan;
    to->subsets =
        et_add_table(to->result, "subsets", "The long-range gain by subset of the tokens beyond the horizon",
                     "subsets[]", columns, ET_LENGTH(columns));
    add_subset(to, "all", "all", &to->gains->groups, ET_KNOWN);
    if (to->gains->vocabulary.types)
        add_kinds(to);
    else
        et_say(to->result, ET_NOTE, "No dump has a token column, which the subsets by kind of token need.");
    for (size_t label = 0; label ? et_scan_domain(scan->scan, label) : et_scan_domain(scan->scan, 1); label++)
        if (et_total(&scan->groups, tokens_of(1 + label)) > 0)
            add_subset(to, "group", label ? et_scan_domain(scan->scan, label) : "(none)", &scan->groups,
                       1 + label);
}

static et_histogram histogram_of(const output *to)
{
    return (et_histogram){&to->gains->groups, ET_FIRST_GAIN_BIN, tokens_of(ET_KNOWN)};
}

static void add_quantiles(const output *to)
{
    static const double shares[] = {0.001, 0.01, 0.05, 0.25, 0.5, 0.75, 0.95, 0.99, 0.999};
    static const et_column columns[] = {{"quantile", "quantile", ET_SHARE},
                                        {"nats", "gain", ET_NATS},
                                        {"low", "interval", ET_LOW},
                                        {"high", "", ET_HIGH}};
    static const et_figure_style style = {
        .plot = ET_BARS, .title = "Quantiles of a token's long-range gain", .x_label = "Gain (nats)"};
    et_table *table =
        et_add_table(to->result, "quantiles", style.title, "quantiles[]", columns, ET_LENGTH(columns));
    et_figure *figure = et_add_figure(to->result, "quantiles", &style);
    for (size_t i = 0; i < ET_LENGTH(shares); i++) {
        et_estimate gain = et_quantile(histogram_of(to), shares[i], to->confidence);
        char label[16];
        et_format_into(label, sizeof label, "%g%%", 100 * shares[i]);
        et_add_row(table, ET_N(shares[i]), ET_INTERVAL_CELLS(gain));
        et_add_point(figure, et_point_of(0, gain, label));
    }
    et_say(to->result, ET_NOTE,
           "Quantiles and the top and bottom 1%% come from a histogram that resolves a gain to 1 part in 32, "
           "and counts one under 0.00013 nats as 0.");
}

static void add_tails(const output *to)
{
    static const et_column columns[] = {{"tail", "tokens", ET_TEXT},
                                        {"token_share", "of tokens", ET_SHARE},
                                        ET_ESTIMATE_COLUMNS("", "nats", "adds", ET_NATS),
                                        {"share", "share", ET_SHARE}};
    const et_groups *groups = &to->gains->groups;
    size_t shared = tokens_of(ET_ALL_SHARED);
    double helped = et_total(groups, tokens_of(ET_HELPED)) / to->known;
    const struct {
        const char *name;
        double tokens;
        et_estimate nats;
    } tails[] = {{"top", TAIL, scaled(to, et_tail_sum(histogram_of(to), TAIL, shared, to->confidence))},
                 {"helped", helped, part_of(to, groups, ET_HELPED)},
                 {"others", 1 - helped,
                  scaled(to, et_ratio_difference(groups, gain_of(ET_KNOWN), gain_of(ET_HELPED), shared,
                                                 to->confidence))},
                 {"bottom", TAIL, scaled(to, et_tail_sum(histogram_of(to), -TAIL, shared, to->confidence))}};
    et_table *table = et_add_table(to->result, "tails", "How concentrated the gain is", "tails{}", columns,
                                   ET_LENGTH(columns));
    for (size_t i = 0; i < ET_LENGTH(tails); i++)
        et_add_row(table, ET_T(tails[i].name), ET_N(tails[i].tokens), ET_ESTIMATE_CELLS(tails[i].nats),
                   ET_N(share_of(to, tails[i].nats.value)));
    et_say(to->result, ET_VERDICT,
           "Of the tokens beyond the horizon, %.0f%% are helped; the top 1%% add %.4f nats and the bottom "
           "1%% %.4f.",
           100 * helped, tails[0].nats.value, tails[3].nats.value);
}

static void add_document(const output *to, et_table *table, const char *rank,
                         const et_document_gain *document)
{
    double part = document->gain / to->coverage / to->split->tokens;
    et_add_row(table, ET_T(rank), ET_T(*document->name ? document->name : NULL), ET_N(document->tokens),
               ET_N(document->gain / document->tokens), ET_N(part), ET_N(share_of(to, part)));
}

/* Takes from the two ends in turn until no token is left, so that none is listed twice. */
static void add_documents(const output *to)
{
    static const et_column columns[] = {{"rank", "rank", ET_TEXT},      {"doc", "document", ET_TEXT},
                                        {"tokens", "tokens", ET_COUNT}, {"mean", "mean gain", ET_NATS},
                                        {"nats", "adds", ET_NATS},      {"share", "share", ET_SHARE}};
    const et_gains *gains = to->gains;
    et_table *table = et_add_table(to->result, "documents", "The documents that add most and least",
                                   "documents[]", columns, ET_LENGTH(columns));
    et_document_gain rest = {.gain = et_total(&gains->groups, gain_of(ET_KNOWN)), .tokens = to->known};
    size_t counts[2] = {0, 0};
    for (size_t turn = 0; turn < 2 * gains->listed && rest.tokens > 0; turn++) {
        const et_document_gain *next = &gains->extremes[turn % 2][counts[turn % 2]++];
        rest.gain -= next->gain;
        rest.tokens -= next->tokens;
    }
    for (size_t i = 0; i < counts[0]; i++)
        add_document(to, table, "best", &gains->extremes[0][i]);
    if (rest.tokens > 0)
        add_document(to, table, "the rest", &rest);
    for (size_t i = counts[1]; i-- > 0;)
        add_document(to, table, "worst", &gains->extremes[1][i]);
}

static void add_summary(const output *to, const char *name)
{
    static const et_column columns[] = {{"candidate", NULL, ET_TEXT},
                                        {"horizon", "horizon", ET_INDEX},
                                        {"horizon_source", "horizon from", ET_TEXT},
                                        {"tokens", "tokens", ET_COUNT},
                                        {"tokens_beyond", "beyond the horizon", ET_COUNT},
                                        {"tokens_known", "and scored at it too", ET_COUNT},
                                        ET_ESTIMATE_COLUMNS("long_range.", "nats", "long_range", ET_NATS),
                                        {"long_range.status", "status", ET_TEXT}};
    long long horizon = to->split->terms.horizon;
    bool is_whole = to->coverage == 1;
    et_add_row(et_add_table(to->result, "summary", "The whole", "", columns, ET_LENGTH(columns)), ET_T(name),
               ET_N(horizon), ET_T(et_horizon_source_name(to->split->horizon_source)),
               ET_N(to->split->tokens), ET_N(et_total(&to->gains->groups, tokens_of(ET_PAST_HORIZON))),
               ET_N(to->known), ET_ESTIMATE_CELLS(to->whole),
               ET_T(et_standing_name(is_whole ? ET_MEASURED : ET_ESTIMATED)));
    if (!is_whole)
        et_say(to->result, ET_NOTE,
               "Only %.0f%% of the tokens beyond the horizon are scored at it too. They stand for the rest, "
               "so what each subset adds is an estimate.",
               100 * to->coverage);
    if (to->split->has_stand_in || !is_whole)
        et_say(to->result, ET_NOTE,
               "Contexts from %lld to %lld stand for the horizon, which adds a little to the gains.",
               (long long)et_least_stand_in(horizon), horizon);
    et_say(
        to->result, ET_METHOD,
        "A token's long-range gain is the candidate's loss at the horizon less its loss at its own context. "
        "Subsets follow Sun et al. (2021), and each way of dividing the tokens adds up to long_range.");
}

static void present(output *to, const char *name)
{
    to->whole =
        to->coverage == 1 ? to->split->terms.nats[ET_LONG_RANGE] : part_of(to, &to->gains->groups, ET_KNOWN);
    et_say(to->result, ET_VERDICT, "Context beyond %lld tokens is worth %s%s to %s.",
           (long long)to->split->terms.horizon, to->coverage == 1 ? "" : "an estimated ",
           et_estimate_phrase(to->whole, 4, "nats").text, name);
    add_subsets(to);
    add_tails(to);
    add_quantiles(to);
    add_documents(to);
    add_summary(to, name);
    et_paired_say(to->paired, to->result);
    et_say_intervals(to->result, &to->gains->groups, to->confidence);
}

static void explain_lack(const et_split *split, et_error *error)
{
    long long horizon = split->terms.horizon;
    if (split->terms.standings[ET_LONG_RANGE] != ET_UNTESTED) {
        et_fail(error,
                "too few of its tokens are also scored at the horizon of %lld to give each a long-range gain",
                horizon);
        et_remedy(error, "score the same model at window %lld and stride %lld, and add that dump", horizon,
                  (long long)et_measuring_stride(horizon, 0));
    } else {
        et_fail(error, "none of its contexts exceeds the horizon of %lld (%s)", horizon,
                et_horizon_source_name(split->horizon_source));
        et_remedy(error, "%s",
                  split->base.runs[0].facts.selected_largest > split->base.runs[1].facts.selected_largest
                      ? "give the run with the longer window second"
                      : "give a smaller --horizon, or train_length=");
    }
    et_in_file(error, split->base.runs[1].dump->path);
}

/* With a count of 1, dumps[1] is a copy of dumps[0]. Returns LACKS_GAINS, with the error set, if the dumps
 * are sound but do not hold the gains. */
static int add_gains(et_result *result, et_dump *const *dumps, size_t count, const char *name,
                     const et_options *options, et_error *error)
{
    et_paired paired = {0};
    unsigned wants = 0;
    et_gains gains = {0};
    output to = {result, &paired, NULL, &gains, .confidence = et_option_confidence(options)};
    int status = et_gains_wants(dumps, &wants, error) ||
                 et_paired_open(&paired, dumps, ET_MAX(count, 2), 2, wants, options, error) ||
                 !(to.split = et_paired_split(&paired, error));
    if (!status && count == 1)
        paired.names[1] = paired.names[0]; /* so that each finding is said once */
    if (!status && to.split->terms.standings[ET_LONG_RANGE] != ET_UNTESTED)
        status = et_gains_run(&gains, &paired, to.split, error);
    to.known = et_total(&gains.groups, tokens_of(ET_KNOWN));
    to.coverage = to.known / et_total(&gains.groups, tokens_of(ET_PAST_HORIZON));
    if (status) {
        status = -1;
    } else if (to.coverage >= LEAST_COVERAGE) {
        present(&to, name);
    } else {
        explain_lack(to.split, error);
        status = LACKS_GAINS;
    }
    et_gains_free(&gains);
    et_paired_close(&paired);
    return status;
}

/* runs has room for one more. A lone dump is its own baseline. */
static int analyse(et_result *result, et_dump **runs, size_t count, et_dump *const evaluator[2],
                   const et_options *options, et_error *error)
{
    et_name *names = et_name_runs(runs, count, 1, error);
    et_dump *copy = names && count == 1 ? runs[1] = et_dump_copy(runs[0], error) : NULL;
    int status = -1;
    if (names && runs[1])
        status = add_gains(result, runs, count, names[count > 1].text, options, error);
    if (status == LACKS_GAINS && evaluator[0])
        et_say(result, ET_NOTE, "There are no gains by token for %s: %s; %s.", names[count > 1].text,
               error->cause, error->remedy);
    if (status >= 0 && evaluator[0])
        status = et_add_longppl(result, evaluator, runs, names, ET_MIN(count, 2), options, error);
    et_dump_close(copy);
    free(names);
    return status;
}

et_result *et_tokens(et_dump *const *dumps, size_t count, const et_options *options, et_error *error)
{
    et_dump **runs = calloc(count + 2, sizeof(et_dump *)), *evaluator[2] = {NULL, NULL};
    size_t run_count = 0, evaluators = 0;
    for (size_t i = 0; runs && i < count; i++)
        if (et_is_evaluator(dumps[i]))
            evaluator[evaluators++ % 2] = dumps[i];
        else
            runs[run_count++] = dumps[i];
    int status = runs ? et_options_allow(options, "horizon alpha beta", error) : et_fail_memory(error);
    if (!status && (evaluators || et_option_text(options, "alpha") || et_option_text(options, "beta")) &&
        (evaluators != 2 || !run_count)) {
        et_fail(error, "LongPPL needs a run and two dumps of an evaluator, one long and one short");
        status = et_remedy(error, "give them as: run.h5 long.h5,model=evaluator short.h5,model=evaluator");
    }
    et_result *result = et_result_new("tokens", "Which tokens the long-range gain comes from");
    status = status || analyse(result, runs, run_count, evaluator, options, error);
    free((void *)runs);
    return et_result_finish(result, status, error);
}
