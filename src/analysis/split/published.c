/* The split from published perplexities. Each loss of the chain is a weighted sum of the logs of a few cells
 * of the table, and so is each term. */
#include "analysis/split/compare.h"
#include "api/options.h"
#include "base/text.h"
#include "formats/perplexities.h"

#include <strings.h>

enum { BASELINE, CANDIDATE, MOST_CELLS = 16, MOST_DECIMALS = 8 };

typedef struct cell {
    const char *model;
    int64_t window, stride;
    double ppl; /* NaN if the table lacks it */
    bool is_needed;
} cell;

typedef struct form {
    double weights[MOST_CELLS];
} form;

typedef struct paper {
    const char *path;
    et_perplexities rows;
    int usual_decimals;
    const char *models[2];
    int64_t windows[2], horizon;
    const char *horizon_source;
    cell cells[MOST_CELLS];
    size_t cell_count;
} paper;

/* From the value, since a spreadsheet drops the zero of 18.40. */
static int decimals_of(double ppl)
{
    int decimals = 0;
    while (decimals < MOST_DECIMALS && fabs(ppl - round(ppl)) > 1e-12 * ppl) {
        ppl *= 10;
        decimals++;
    }
    return decimals;
}

static int find_usual_decimals(const et_perplexities *rows)
{
    size_t counts[MOST_DECIMALS + 1] = {0};
    int usual = 0;
    for (size_t i = 0; i < rows->count; i++)
        counts[decimals_of(rows->at[i].ppl)] += !isnan(rows->at[i].ppl);
    for (int decimals = 1; decimals <= MOST_DECIMALS; decimals++)
        usual = counts[decimals] >= counts[usual] ? decimals : usual;
    return usual;
}

static bool is_cell(const et_perplexity_row *row, const cell *wanted)
{
    return !isnan(row->ppl) && row->window == wanted->window && row->stride == wanted->stride &&
           strcasecmp(row->model, wanted->model) == 0;
}

static form loss_at(paper *self, size_t side, int64_t window, int64_t stride)
{
    cell wanted = {self->models[side], window, stride, NAN, false};
    size_t place = 0;
    while (place < self->cell_count &&
           (self->cells[place].model != wanted.model || self->cells[place].window != window ||
            self->cells[place].stride != stride))
        place++;
    if (place == self->cell_count) {
        for (size_t i = 0; i < self->rows.count; i++)
            wanted.ppl = is_cell(&self->rows.at[i], &wanted) ? self->rows.at[i].ppl : wanted.ppl;
        self->cells[self->cell_count++] = wanted;
    }
    form loss = {{0}};
    loss.weights[place] = 1;
    return loss;
}

static form combine(double a, form first, double b, form second)
{
    for (size_t i = 0; i < MOST_CELLS; i++)
        first.weights[i] = a * first.weights[i] + b * second.weights[i];
    return first;
}

static form minus(form first, form second)
{
    return combine(1, first, -1, second);
}

/* Nonoverlapping loss with each context capped at the horizon: a window's first tokens are as in a window of
 * that length, and the rest as at stride 1. */
static form capped_loss(paper *self, size_t side, int64_t window)
{
    int64_t horizon = self->horizon;
    if (window <= horizon)
        return loss_at(self, side, window, window);
    double early = (double)horizon / (double)window;
    form first = loss_at(self, side, horizon, horizon);
    return combine(early, first, 1 - early, loss_at(self, side, horizon, 1));
}

/* low and high are as far as rounding could move it. */
static et_estimate evaluate(const paper *self, form sum)
{
    double value = 0, margin = 0;
    for (size_t i = 0; i < self->cell_count; i++) {
        double ppl = self->cells[i].ppl, weight = sum.weights[i];
        if (weight == 0)
            continue;
        value += weight * log(ppl);
        margin -= fabs(weight) * log1p(-0.5 * pow(10, -ET_MAX(decimals_of(ppl), self->usual_decimals)) / ppl);
    }
    return (et_estimate){value, NAN, value - margin, value + margin, 0};
}

static et_estimate share_of(const paper *self, form part, form total)
{
    et_estimate whole = evaluate(self, total);
    if (!et_excludes_zero(whole))
        return ET_NO_ESTIMATE;
    double share = evaluate(self, part).value / whole.value;
    double margin =
        evaluate(self, combine(1, part, -share, total)).high / fmin(fabs(whole.low), fabs(whole.high));
    return (et_estimate){share, NAN, share - margin, share + margin, 0};
}

static void add_split(et_result *result, paper *self, form total)
{
    int64_t a = self->windows[BASELINE], b = self->windows[CANDIDATE];
    form chain[ET_TERMS + 1], rest = total;
    chain[0] = loss_at(self, BASELINE, a, a);
    chain[1] = capped_loss(self, BASELINE, a);
    chain[2] = capped_loss(self, CANDIDATE, a);
    chain[3] = capped_loss(self, CANDIDATE, b);
    chain[4] = loss_at(self, CANDIDATE, b, b);
    et_terms terms = {.horizon = self->horizon};
    bool lacks_cells = false;
    for (et_term term = 0; term < ET_TERMS; term++) {
        form part = minus(chain[term], chain[term + 1]);
        terms.nats[term] = evaluate(self, part);
        terms.shares[term] = share_of(self, part, total);
        terms.standings[term] = isnan(terms.nats[term].value) ? ET_UNIDENTIFIED : ET_MEASURED;
        lacks_cells |= terms.standings[term] == ET_UNIDENTIFIED;
        rest = terms.standings[term] == ET_MEASURED ? minus(rest, part) : rest;
    }
    for (size_t i = 0; i < self->cell_count; i++)
        self->cells[i].is_needed = true;
    if (b <= self->horizon) {
        terms.standings[ET_LONG_RANGE] = ET_UNTESTED;
        terms.nats[ET_LONG_RANGE] = (et_estimate){0, NAN, NAN, NAN, 0};
        terms.shares[ET_LONG_RANGE] = ET_NO_ESTIMATE;
    }
    et_estimate unidentified = lacks_cells ? evaluate(self, rest) : ET_NO_ESTIMATE;
    et_add_terms(result, evaluate(self, total), &terms, unidentified);
    et_say_split(result, self->models[BASELINE], self->models[CANDIDATE], evaluate(self, total), &terms,
                 unidentified);
    if (b <= self->horizon)
        et_say(result, ET_VERDICT, "Long-range use was not tested: the window does not exceed the horizon.");
    et_say(result, ET_VERDICT, "Ranges are from the rounding of the figures alone, not from sampling.");
}

/* The test of the ALiBi paper's Appendix B: what is left of the gain when both runs slide. */
static void add_stride_test(et_result *result, paper *self, form total)
{
    static const et_column columns[] = {{"baseline_ppl", "baseline", ET_PPL},
                                        {"candidate_at_horizon_ppl", "candidate at the horizon", ET_PPL},
                                        {"candidate_ppl", "candidate at its window", ET_PPL},
                                        {"surviving", "gain that survives", ET_NATS},
                                        {"long_range", "of that, from beyond the horizon", ET_NATS},
                                        {"curse", "gain that does not", ET_NATS},
                                        {"curse_share", "as a share of the gain", ET_SHARE}};
    form baseline = loss_at(self, BASELINE, self->windows[BASELINE], 1);
    form near = loss_at(self, CANDIDATE, ET_MIN(self->horizon, self->windows[CANDIDATE]), 1);
    form far = loss_at(self, CANDIDATE, self->windows[CANDIDATE], 1);
    form surviving = minus(baseline, far), curse = minus(total, surviving);
    et_add_row(et_add_table(result, "stride_1", "The paper's own test: both runs at stride 1", "stride_1",
                            columns, ET_LENGTH(columns)),
               ET_N(exp(evaluate(self, baseline).value)), ET_N(exp(evaluate(self, near).value)),
               ET_N(exp(evaluate(self, far).value)), ET_N(evaluate(self, surviving).value),
               ET_N(evaluate(self, minus(near, far)).value), ET_N(evaluate(self, curse).value),
               ET_N(share_of(self, curse, total).value));
    et_say(result, ET_NOTE,
           "The stride-1 test gives every token the whole window, while the split averages over the contexts "
           "of a nonoverlapping one, so their shares differ.");
}

static void add_cells(et_result *result, const paper *self)
{
    static const et_column columns[] = {{"model", "model", ET_TEXT},
                                        {"window", "window", ET_INDEX},
                                        {"stride", "stride", ET_INDEX},
                                        {"ppl", "perplexity", ET_PPL}};
    static const et_column summary[] = {{"baseline", NULL, ET_TEXT},
                                        {"candidate", NULL, ET_TEXT},
                                        {"tokens", NULL, ET_COUNT},
                                        {"baseline_window", "baseline's window", ET_INDEX},
                                        {"window", "candidate's window", ET_INDEX},
                                        {"horizon", "horizon", ET_INDEX},
                                        {"horizon_source", "horizon from", ET_TEXT}};
    et_table *used = et_add_table(result, "cells", "Figures used", "cells[]", columns, ET_LENGTH(columns));
    et_table *missing =
        et_add_table(result, "missing", "Figures that the table lacks", "missing[]", columns, 3);
    for (const cell *next = self->cells; next < self->cells + self->cell_count; next++) {
        et_cell cells[] = {ET_T(next->model), ET_N(next->window), ET_N(next->stride), ET_N(next->ppl)};
        et_add_cells(isnan(next->ppl) ? missing : used, cells, isnan(next->ppl) ? 3 : 4);
        if (isnan(next->ppl))
            et_say(result, next->is_needed ? ET_VERDICT : ET_NOTE,
                   "The table lacks %s at window %lld, stride %lld.", next->model, (long long)next->window,
                   (long long)next->stride);
    }
    et_add_row(et_add_table(result, "summary", "Setting", "", summary, ET_LENGTH(summary)),
               ET_T(self->models[BASELINE]), ET_T(self->models[CANDIDATE]), ET_N(NAN),
               ET_N(self->windows[BASELINE]), ET_N(self->windows[CANDIDATE]), ET_N(self->horizon),
               ET_T(self->horizon_source));
}

static int check_cell(const paper *self, const cell *used, bool is_required, et_error *error)
{
    char windows[512] = "";
    for (const et_perplexity_row *row = self->rows.at; row < self->rows.at + self->rows.count; row++) {
        if (is_cell(row, used) && row->ppl != used->ppl) {
            et_fail(error, "%s at window %lld, stride %lld is given as both %g and %g", used->model,
                    (long long)used->window, (long long)used->stride, row->ppl, used->ppl);
            et_place(error, "line %llu", (unsigned long long)row->line);
            et_remedy(error, "keep one, or give the rows different model names");
            return et_in_file(error, self->path);
        }
        if (is_cell(row, &(cell){.model = used->model, .window = row->window, .stride = row->window}))
            et_append(windows, sizeof windows, "%s%lld", *windows ? ", " : "", (long long)row->window);
    }
    if (!is_required || !isnan(used->ppl))
        return 0;
    et_fail(error, "the table lacks %s at window %lld, stride %lld, so there is no gain to split",
            used->model, (long long)used->window, (long long)used->stride);
    et_remedy(error, "its nonoverlapping windows are: %s", *windows ? windows : "none");
    return et_in_file(error, self->path);
}

static const et_perplexity_row *find_model(const paper *self, const char *name, et_error *error)
{
    const et_perplexity_row *found = NULL;
    char known[768] = ",";
    for (const et_perplexity_row *row = self->rows.at; row < self->rows.at + self->rows.count; row++) {
        char item[ET_NAME_SIZE];
        et_format_into(item, sizeof item, ", %s,", row->model);
        if (!strstr(known, item))
            et_append(known, sizeof known, "%s", item + 1);
        if (strcasecmp(row->model, name) != 0)
            continue;
        if (found && found->train_length && row->train_length && found->train_length != row->train_length) {
            et_fail(error, "%s has two training lengths", name);
            et_place(error, "line %llu", (unsigned long long)row->line);
            et_remedy(error, "give each model a name of its own, such as alibi-512");
            return NULL;
        }
        found = found && found->train_length ? found : row;
    }
    if (!found) {
        et_fail(error, "the table has no model named '%s'", name);
        et_remedy(error, "it has%.*s", self->rows.count ? (int)strlen(known) - 2 : 8,
                  self->rows.count ? known + 1 : " no rows");
    }
    return found;
}

/* As in compare, the default horizon is the least of the baseline's window and the training lengths. */
static int choose_runs(paper *self, const char *const names[2], et_error *error)
{
    const et_perplexity_row *rows[2];
    for (size_t side = 0; side < 2; side++) {
        if (!(rows[side] = find_model(self, names[side], error)))
            return et_in_file(error, self->path);
        self->models[side] = rows[side]->model;
    }
    if (!self->windows[BASELINE])
        self->windows[BASELINE] = rows[BASELINE]->train_length ? rows[BASELINE]->train_length : self->horizon;
    if (!self->windows[BASELINE]) {
        et_fail(error, "the table gives no train_length for %s", names[BASELINE]);
        et_remedy(error, "give --baseline-window");
        return et_in_file(error, self->path);
    }
    self->horizon_source = self->horizon ? "--horizon" : "the baseline's window";
    if (self->horizon)
        return 0;
    self->horizon = self->windows[BASELINE];
    for (size_t side = 0; side < 2; side++)
        if (rows[side]->train_length && rows[side]->train_length <= self->horizon) {
            self->horizon = rows[side]->train_length;
            self->horizon_source = "the training length";
        }
    return 0;
}

static int set_up(paper *self, const et_options *options, et_error *error)
{
    const char *names[] = {et_option_text(options, "baseline"), et_option_text(options, "candidate")};
    self->path = et_option_text(options, "file");
    if (et_options_allow(options, "file baseline candidate window baseline-window horizon", error) ||
        et_option_integer(options, "window", 1, ET_MOST_CONTEXT, &self->windows[CANDIDATE], error) ||
        et_option_integer(options, "baseline-window", 1, ET_MOST_CONTEXT, &self->windows[BASELINE], error) ||
        et_option_integer(options, "horizon", 1, ET_MOST_CONTEXT, &self->horizon, error))
        return -1;
    if (!self->path || !names[BASELINE] || !names[CANDIDATE] || !self->windows[CANDIDATE]) {
        et_fail(error, "this needs a table, --baseline, --candidate and --window");
        return et_remedy(error, "for example: --baseline sinusoidal-512 --candidate alibi-512 --window 3072");
    }
    if (et_perplexities_read(self->path, &self->rows, error))
        return -1;
    self->usual_decimals = find_usual_decimals(&self->rows);
    return choose_runs(self, names, error);
}

static int present(et_result *result, paper *self, et_error *error)
{
    form baseline = loss_at(self, BASELINE, self->windows[BASELINE], self->windows[BASELINE]);
    form total =
        minus(baseline, loss_at(self, CANDIDATE, self->windows[CANDIDATE], self->windows[CANDIDATE]));
    size_t required = self->cell_count;
    add_split(result, self, total);
    add_stride_test(result, self, total);
    add_cells(result, self);
    et_say(result, ET_METHOD,
           "With N and S a model's log perplexities in nonoverlapping windows and at stride 1, its loss in "
           "windows of L with context capped at K is taken as (K N(K) + (L - K) S(K)) / L.");
    for (size_t i = 0; i < self->cell_count; i++)
        if (check_cell(self, &self->cells[i], i < required, error))
            return -1;
    return 0;
}

et_result *et_published(et_dump *const *dumps, size_t count, const et_options *options, et_error *error)
{
    (void)dumps, (void)count;
    paper self = {0};
    et_result *result = et_result_new("published", "Where a published gain comes from");
    int status = set_up(&self, options, error) || present(result, &self, error);
    et_perplexities_free(&self.rows);
    return et_result_finish(result, status, error);
}
