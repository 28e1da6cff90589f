#include "analysis/tokens/longppl.h"

#include "analysis/bridge.h"
#include "analysis/common/models.h"
#include "api/options.h"
#include "base/kernels.h"

#include <strings.h>

/* The dumps of the scan: the first run, the evaluator's two, and any second run. */
enum { FIRST_RUN, EVALUATOR, SECOND_RUN = EVALUATOR + 2, MOST_DUMPS };

/* The sums. A distance is made for each run and each of the evaluator's dumps. */
enum { KEYS, LOSS, ELIGIBLE = LOSS + 2, DISTANCES, SUMS = DISTANCES + 4 * ET_DISTANCE_SUMS };

bool et_is_evaluator(const et_dump *dump)
{
    return strcasecmp(dump->keys.metadata.model, "evaluator") == 0;
}

uint8_t *et_mark_keys(const et_longppl *self, et_arena *arena, const et_frame *frame, size_t first_dump)
{
    uint8_t *marks = et_arena_take(arena, frame->length, sizeof *marks);
    et_pairs pairs;
    if (!marks || !et_pair_tokens(arena, frame->dumps[first_dump].selected,
                                  frame->dumps[first_dump + 1].selected, &pairs))
        return NULL;
    memset(marks, ET_INELIGIBLE, frame->length);
    double alpha = self->alpha, most = -self->beta;
    for (const et_pair *pair = pairs.at; pair < pairs.at + pairs.count; pair++) {
        const double *a = et_losses(&pair->a), *b = et_losses(&pair->b);
        uint8_t *own = marks + (pair->a.pos - frame->pos);
        int64_t gap = (int64_t)pair->a.context - pair->b.context, step = pair->a.step - pair->b.step;
        for (uint32_t i = 0, count = pair->a.count; i < count; i++, gap += step) {
            double far = gap > 0 ? a[i] : b[i], near = gap > 0 ? b[i] : a[i];
            own[i] = gap ? ET_NOT_KEY + ((near - far > alpha) & (far < most)) : ET_INELIGIBLE;
        }
    }
    return marks;
}

static et_segments scores_of(const et_longppl *self, const et_frame *frame, size_t run)
{
    return frame->dumps[run && self->run_count > 1 ? SECOND_RUN : FIRST_RUN].selected;
}

static size_t distance_column(size_t run, size_t side)
{
    return DISTANCES + (2 * run + side) * ET_DISTANCE_SUMS;
}

static void add_keys(const et_pair *pair, const uint8_t *marks, double *sums)
{
    const double *a = et_losses(&pair->a), *b = et_losses(&pair->b);
    const uint8_t *end = marks + pair->a.count;
    uint32_t eligible = 0;
    for (const uint8_t *mark = marks; mark < end; mark++)
        eligible += *mark != ET_INELIGIBLE;
    sums[ELIGIBLE] += eligible;
    for (const uint8_t *key = marks; (key = memchr(key, ET_KEY, (size_t)(end - key))); key++)
        et_add_into(sums + KEYS, (double[]){1, a[key - marks], b[key - marks]}, 3);
}

static int reduce(const void *user, et_work *work, const et_frame *frame, et_error *error)
{
    const et_longppl *self = user;
    const uint8_t *marks = et_mark_keys(self, work->arena, frame, EVALUATOR);
    double *sums = et_frame_sums(work, frame, 0, SUMS);
    et_pairs pairs;
    if (!marks || !sums ||
        !et_pair_tokens(work->arena, scores_of(self, frame, 0), scores_of(self, frame, 1), &pairs))
        return et_fail_memory(error);
    for (const et_pair *pair = pairs.at; pair < pairs.at + pairs.count; pair++)
        add_keys(pair, marks + (pair->a.pos - frame->pos), sums);
    for (size_t run = 0; run < self->run_count; run++)
        for (size_t side = 0; side < 2; side++) {
            if (!et_pair_scores(work->arena, scores_of(self, frame, run), frame->dumps[EVALUATOR + side].all,
                                &pairs))
                return et_fail_memory(error);
            et_add_distance(sums + distance_column(run, side), pairs);
        }
    return 0;
}

static void conclude(et_longppl *self, const et_groups *groups)
{
    double confidence = et_option_confidence(self->options);
    self->eligible = et_total(groups, ELIGIBLE);
    self->keys = et_total(groups, KEYS);
    for (size_t run = 0; run < self->run_count; run++) {
        double distance =
            fmin(et_distance(groups, distance_column(run, 0)), et_distance(groups, distance_column(run, 1)));
        self->found[run] = (struct et_longppl_run){self->keys, et_ratio(groups, LOSS + run, KEYS, confidence),
                                                   et_is_near(distance, INFINITY)};
    }
    if (self->run_count > 1)
        self->gain = et_ratio_difference(groups, LOSS, LOSS + 1, KEYS, confidence);
}

static bool have_bytes(const et_longppl *self)
{
    return (self->evaluator[0]->info.has[ET_FIELD_BYTES] || self->evaluator[1]->info.has[ET_FIELD_BYTES]) &&
           self->runs[0]->info.has[ET_FIELD_BYTES] &&
           self->runs[self->run_count - 1]->info.has[ET_FIELD_BYTES];
}

static int measure(et_longppl *self, et_result *result, et_error *error)
{
    et_dump *dumps[MOST_DUMPS] = {self->runs[0], self->evaluator[0], self->evaluator[1],
                                  self->runs[self->run_count - 1]};
    size_t count = self->run_count + 2;
    et_paired paired;
    int status =
        et_paired_open(&paired, dumps, count, 1, 0, self->options, error) ||
        et_paired_require_one_score(&paired, count, "LongPPL", error) ||
        et_paired_run(&paired, &(et_bridge_pass){.user = self, .required = count, .reduce = reduce}, error);
    if (!status) {
        conclude(self, &paired.scan->groups);
        et_paired_say(&paired, result);
        et_paired_say_intervals(&paired, result);
    }
    bool may_differ_in_tokenizer = status && paired.is_other_text && have_bytes(self);
    et_paired_close(&paired);
    return may_differ_in_tokenizer ? et_longppl_by_bytes(self, result, error) : status;
}

static void present(const et_longppl *self, et_result *result, const et_name *names)
{
    static const et_column run_columns[] = {{"name", "run", ET_TEXT},
                                            {"key_tokens", "key tokens", ET_COUNT},
                                            ET_ESTIMATE_COLUMNS("", "longppl", "LongPPL", ET_PPL),
                                            {"is_evaluator", "chose them itself", ET_FLAG}};
    static const et_column columns[] = {{"alpha", "alpha", ET_REAL},
                                        {"beta", "beta", ET_REAL},
                                        {"tokens", "tokens with a long and a short context", ET_COUNT},
                                        {"key_tokens", "key tokens", ET_COUNT},
                                        ET_ESTIMATE_COLUMNS("gain.", "nats", "gain on key tokens", ET_NATS)};
    et_table *table =
        et_add_table(result, "longppl", "LongPPL", "longppl.runs[]", run_columns, ET_LENGTH(run_columns));
    for (size_t run = 0; run < self->run_count; run++) {
        const struct et_longppl_run *found = &self->found[run];
        et_estimate ppl = et_perplexity(found->loss);
        et_add_row(table, ET_T(names[run].text), ET_N(found->keys), ET_ESTIMATE_CELLS(ppl),
                   ET_N(found->is_evaluator));
        if (isnan(ppl.value))
            et_say(result, ET_VERDICT, "%s has no key token, and so no LongPPL.", names[run].text);
        else
            et_say(result, ET_VERDICT, "The LongPPL of %s is %s%s.", names[run].text,
                   et_number_phrase(ppl.value, 3).text,
                   found->is_evaluator
                       ? ", but it is its own evaluator, which selects on the outcome and flatters it"
                       : "");
    }
    et_add_row(et_add_table(result, "key_tokens", "The evaluator's selection", "longppl", columns,
                            ET_LENGTH(columns)),
               ET_N(self->alpha), ET_N(self->beta), ET_N(self->eligible), ET_N(self->keys),
               ET_ESTIMATE_CELLS(self->gain));
    et_say(result, ET_METHOD,
           "LongPPL (Fang et al., 2025) is perplexity on the tokens whose loss under an evaluator is below "
           "%g nats with a long context, and more than %g higher with a short one.",
           -self->beta, self->alpha);
}

int et_add_longppl(et_result *result, et_dump *const evaluator[2], et_dump *const *runs, const et_name *names,
                   size_t count, const et_options *options, et_error *error)
{
    et_longppl self = {evaluator, runs, count, options, .alpha = 2, .beta = -2, .gain = ET_NO_ESTIMATE};
    if (et_option_number(options, "alpha", 0, 1000, &self.alpha, error) ||
        et_option_number(options, "beta", -1000, 0, &self.beta, error) || measure(&self, result, error))
        return -1;
    if (self.eligible == 0) {
        et_fail(error, "it gives no token a context other than %s does", evaluator[0]->path);
        et_remedy(error, "the evaluator needs one run with a long window and one with a short");
        return et_in_file(error, evaluator[1]->path);
    }
    present(&self, result, names);
    return 0;
}
