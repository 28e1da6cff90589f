#include "analysis/longppl.h"

#include "analysis/columns.h"
#include "analysis/models.h"
#include "analysis/paired.h"
#include "core/kernels.h"
#include "core/options.h"

#include <strings.h>

/* The dumps of the scan: the first run, the evaluator's two, and any second run. */
enum { FIRST_RUN, EVALUATOR, SECOND_RUN = EVALUATOR + 2, MOST_DUMPS };

/* The sums. A distance is made for each run and each of the evaluator's dumps. */
enum { KEYS, LOSS, ELIGIBLE = LOSS + 2, DISTANCES, SUMS = DISTANCES + 4 * ET_DISTANCE_SUMS };

typedef struct rule {
    double alpha, beta;
    size_t runs;
} rule;

bool et_is_evaluator(const et_dump *dump)
{
    return strcasecmp(dump->keys.metadata.model, "evaluator") == 0;
}

static size_t dump_of(size_t run)
{
    return run ? SECOND_RUN : FIRST_RUN;
}

static size_t distance_column(size_t run, size_t side)
{
    return DISTANCES + (2 * run + side) * ET_DISTANCE_SUMS;
}

/* A run's loss for each token of the frame, or NaN. */
static bool spread(et_arena *arena, const et_frame *frame, size_t dump, const double **spread_losses)
{
    et_segments scores = frame->dumps[dump].selected;
    double *losses = et_arena_take(arena, frame->length, sizeof *losses);
    if (!(*spread_losses = losses))
        return false;
    et_fill(losses, NAN, frame->length);
    for (const et_segment *segment = scores.at; segment < scores.at + scores.count; segment++)
        memcpy(losses + (segment->pos - frame->pos), et_losses(segment), segment->count * sizeof *losses);
    return true;
}

/* runs has each run's losses from the pair's first token. */
static void add_pair(const rule *self, const et_pair *pair, const double *const runs[2], double *sums)
{
    const double *a = et_losses(&pair->a), *b = et_losses(&pair->b);
    int64_t gap = (int64_t)pair->a.context - pair->b.context, step = pair->a.step - pair->b.step;
    double eligible = 0;
    for (uint32_t i = 0; i < pair->a.count; i++, gap += step) {
        if (!gap || isnan(runs[0][i] + runs[1][i]))
            continue;
        double far = gap > 0 ? a[i] : b[i], near = gap > 0 ? b[i] : a[i];
        eligible++;
        if (near - far > self->alpha && far < -self->beta) {
            sums[KEYS]++;
            sums[LOSS] += runs[0][i];
            sums[LOSS + 1] += runs[1][i];
        }
    }
    sums[ELIGIBLE] += eligible;
}

static int reduce(const void *user, et_work *work, const et_frame *frame, et_error *error)
{
    const rule *self = user;
    const et_scores *evaluator = frame->dumps + EVALUATOR;
    double *sums = et_frame_sums(work, frame, 0, SUMS);
    const double *losses[2] = {NULL, NULL};
    et_pairs pairs;
    for (size_t run = 0; run < 2 && sums; run++) {
        if (!spread(&work->arena, frame, dump_of(run % self->runs), &losses[run]))
            return et_fail_memory(error);
        for (size_t side = 0; side < 2 && run < self->runs; side++) {
            if (!et_pair_scores(&work->arena, frame->dumps[dump_of(run)].selected, evaluator[side].all,
                                &pairs))
                return et_fail_memory(error);
            et_add_distance(sums + distance_column(run, side), pairs);
        }
    }
    if (!sums || !et_pair_tokens(&work->arena, evaluator[0].selected, evaluator[1].selected, &pairs))
        return et_fail_memory(error);
    for (const et_pair *pair = pairs.at; pair < pairs.at + pairs.count; pair++) {
        int64_t offset = pair->a.pos - frame->pos;
        add_pair(self, pair, (const double *[]){losses[0] + offset, losses[1] + offset}, sums);
    }
    return 0;
}

static void present(et_result *result, const rule *self, const et_groups *groups, const et_name *names,
                    double confidence)
{
    static const et_column run_columns[] = {{"name", "run", ET_TEXT},
                                            ET_ESTIMATE_COLUMNS("", "longppl", "LongPPL", ET_PPL),
                                            {"is_evaluator", "chose its own key tokens", ET_FLAG}};
    static const et_column columns[] = {{"alpha", "alpha", ET_REAL},
                                        {"beta", "beta", ET_REAL},
                                        {"tokens", "tokens with a long and a short context", ET_COUNT},
                                        {"key_tokens", "key tokens", ET_COUNT},
                                        ET_ESTIMATE_COLUMNS("gain.", "nats", "gain on key tokens", ET_NATS)};
    et_table *table =
        et_add_table(result, "longppl", "LongPPL", "longppl.runs[]", run_columns, ET_LENGTH(run_columns));
    for (size_t run = 0; run < self->runs; run++) {
        et_estimate ppl = et_perplexity(et_ratio(groups, LOSS + run, KEYS, confidence));
        bool is_own = et_is_near(
            fmin(et_distance(groups, distance_column(run, 0)), et_distance(groups, distance_column(run, 1))),
            INFINITY);
        et_add_row(table, ET_T(names[run].text), ET_ESTIMATE_CELLS(ppl), ET_N(is_own));
        if (!isnan(ppl.value))
            et_say(result, ET_VERDICT, "The LongPPL of %s is %.3f%s.", names[run].text, ppl.value,
                   is_own ? ", but it is its own evaluator, which selects on the outcome and flatters it"
                          : "");
    }
    et_estimate gain =
        self->runs > 1 ? et_ratio_difference(groups, LOSS, LOSS + 1, KEYS, confidence) : ET_NO_ESTIMATE;
    et_add_row(et_add_table(result, "key_tokens", "Key tokens", "longppl", columns, ET_LENGTH(columns)),
               ET_N(self->alpha), ET_N(self->beta), ET_N(et_total(groups, ELIGIBLE)),
               ET_N(et_total(groups, KEYS)), ET_ESTIMATE_CELLS(gain));
    if (et_total(groups, KEYS) == 0)
        et_say(result, ET_VERDICT, "The evaluator finds no key token, so there is no LongPPL.");
    et_say(
        result, ET_METHOD,
        "LongPPL (Fang et al., 2025) is perplexity on the tokens whose loss under an evaluator is below %g "
        "nats with a long context, and more than %g higher with a short one.",
        -self->beta, self->alpha);
}

static int check_selection(et_dump *const *dumps, size_t count, et_error *error)
{
    for (size_t i = 0; i < count; i++)
        if (dumps[i]->keys.at_all) {
            et_fail(error, "at=all gives a token several scores, and LongPPL needs one");
            et_remedy(error, "select a protocol with at=L/S");
            return et_in_file(error, dumps[i]->path);
        }
    return 0;
}

int et_add_longppl(et_result *result, et_dump *const evaluator[2], et_dump *const *runs, const et_name *names,
                   size_t count, const et_options *options, et_error *error)
{
    rule self = {.alpha = 2, .beta = -2, .runs = count};
    et_dump *dumps[MOST_DUMPS] = {runs[0], evaluator[0], evaluator[1], runs[count - 1]};
    et_paired paired = {0};
    int status =
        et_option_number(options, "alpha", 0, 1000, &self.alpha, error) ||
        et_option_number(options, "beta", -1000, 0, &self.beta, error) ||
        check_selection(dumps, MOST_DUMPS, error) ||
        et_paired_open(&paired, dumps, count + 2, 1, 0, options, error) ||
        et_paired_run(&paired, &(et_pass){.user = &self, .required = count + 2, .reduce = reduce}, error);
    if (!status && et_total(et_scan_groups(paired.scan), ELIGIBLE) == 0) {
        et_fail(error, "it gives no token a context other than %s does", evaluator[0]->path);
        et_remedy(error, "the evaluator needs one run with a long window and one with a short");
        status = et_in_file(error, evaluator[1]->path);
    }
    if (!status) {
        present(result, &self, et_scan_groups(paired.scan), names, et_option_confidence(options));
        et_paired_say(&paired, result);
        et_say_intervals(result, et_scan_groups(paired.scan), et_option_confidence(options));
    }
    et_paired_close(&paired);
    return status;
}
