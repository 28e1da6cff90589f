/* Each loss of the chain is a weighted sum of the logs of a few figures of the table, and so is each term. */
#include "analysis/split/published.h"

#include "base/assert.h"
#include "base/text.h"
#include "scores/keys.h"

#include <strings.h>

enum { BASELINE, CANDIDATE, MOST_DECIMALS = 8 };

/* A weight for each of the split's figures. */
typedef struct form {
    double weights[ET_MOST_FIGURES];
} form;

typedef struct paper {
    const et_perplexities *table;
    int usual_decimals;
    et_published_split *split;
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

const char *et_why_unused(const et_published_figure *figure)
{
    static const char *const reasons[] = {
        [ET_MARKED_FEWER_SEEDS] = "is marked as from fewer seeds (remove a \u2020 that means something else)",
        [ET_MARKED_ESTIMATE] = "is only an estimate",
        [ET_MARKED_BOUND] = "is only a bound",
        [ET_MARKED_FAILED] = "tells of a run that failed",
        [ET_MARKED_UNMEASURED] = "has a status other than measured"};
    return reasons[figure->mark];
}

static bool is_cell_of(const et_perplexity_row *row, const et_published_figure *wanted)
{
    return row->window == wanted->window && row->stride == wanted->stride &&
           strcasecmp(row->model, wanted->model) == 0;
}

static bool gives(const et_perplexity_row *row, const et_published_figure *wanted)
{
    return !isnan(row->ppl) && is_cell_of(row, wanted);
}

/* Its place among the split's figures, to which it is added if it is new. */
static size_t look_up(const paper *self, et_published_figure wanted)
{
    et_published_split *split = self->split;
    for (size_t i = 0; i < split->figure_count; i++) {
        const et_published_figure *known = &split->figures[i];
        if (known->model == wanted.model && known->window == wanted.window && known->stride == wanted.stride)
            return i;
    }
    for (size_t i = 0; i < self->table->count; i++) {
        const et_perplexity_row *row = &self->table->at[i];
        if (gives(row, &wanted) || (is_cell_of(row, &wanted) && isnan(wanted.ppl))) {
            wanted.ppl = row->ppl;
            wanted.mark = row->mark;
        }
    }
    ET_ASSERT(split->figure_count < ET_MOST_FIGURES);
    split->figures[split->figure_count] = wanted;
    return split->figure_count++;
}

static form loss_at(const paper *self, size_t side, int64_t window, int64_t stride)
{
    form loss = {{0}};
    et_published_figure wanted = {self->split->models[side], window, stride, .ppl = NAN};
    loss.weights[look_up(self, wanted)] = 1;
    return loss;
}

static form combine(double a, form first, double b, form second)
{
    for (size_t i = 0; i < ET_MOST_FIGURES; i++)
        first.weights[i] = a * first.weights[i] + b * second.weights[i];
    return first;
}

static form minus(form first, form second)
{
    return combine(1, first, -1, second);
}

/* Nonoverlapping loss with each context capped at the horizon: a window's first tokens are as in a window of
 * that length, and the rest as at stride 1. */
static form capped_loss(const paper *self, size_t side, int64_t window)
{
    int64_t horizon = self->split->terms.horizon;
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
    for (size_t i = 0; i < self->split->figure_count; i++) {
        double ppl = self->split->figures[i].ppl, weight = sum.weights[i];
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

static et_standing standing_of(const paper *self, form sum)
{
    et_standing standing = ET_MEASURED;
    for (size_t i = 0; i < self->split->figure_count; i++) {
        const et_published_figure *figure = &self->split->figures[i];
        if (sum.weights[i] != 0 && isnan(figure->ppl))
            return ET_UNIDENTIFIED;
        if (sum.weights[i] != 0 && figure->mark == ET_MARKED_SAMPLED)
            standing = ET_SAMPLED;
    }
    return standing;
}

static void find_terms(const paper *self, form total)
{
    et_terms *terms = &self->split->terms;
    int64_t a = self->split->windows[BASELINE], b = self->split->windows[CANDIDATE];
    form chain[ET_TERMS + 1], rest = total;
    terms->total_standing = standing_of(self, total);
    chain[0] = loss_at(self, BASELINE, a, a);
    chain[1] = capped_loss(self, BASELINE, a);
    chain[2] = capped_loss(self, CANDIDATE, a);
    chain[3] = capped_loss(self, CANDIDATE, b);
    chain[4] = loss_at(self, CANDIDATE, b, b);
    bool lacks_figures = false;
    for (et_term term = 0; term < ET_TERMS; term++) {
        form part = minus(chain[term], chain[term + 1]);
        terms->nats[term] = evaluate(self, part);
        terms->shares[term] = share_of(self, part, total);
        terms->standings[term] = standing_of(self, part);
        if (et_is_observed(terms->standings[term]))
            rest = minus(rest, part);
        else
            lacks_figures = true;
    }
    if (b <= terms->horizon)
        et_mark_untested(terms);
    terms->total = evaluate(self, total);
    terms->unidentified = lacks_figures ? evaluate(self, rest) : ET_NO_ESTIMATE;
}

static et_stride_test test_at_stride_one(const paper *self, form total)
{
    const int64_t *windows = self->split->windows;
    form baseline = loss_at(self, BASELINE, windows[BASELINE], 1);
    form near = loss_at(self, CANDIDATE, ET_MIN(self->split->terms.horizon, windows[CANDIDATE]), 1);
    form far = loss_at(self, CANDIDATE, windows[CANDIDATE], 1);
    form surviving = minus(baseline, far), curse = minus(total, surviving);
    return (et_stride_test){.baseline_ppl = exp(evaluate(self, baseline).value),
                            .candidate_at_horizon_ppl = exp(evaluate(self, near).value),
                            .candidate_ppl = exp(evaluate(self, far).value),
                            .surviving = evaluate(self, surviving).value,
                            .long_range = evaluate(self, minus(near, far)).value,
                            .curse = evaluate(self, curse).value,
                            .curse_share = share_of(self, curse, total).value};
}

static int check_figure(const et_perplexities *table, const et_published_figure *used, bool is_required,
                        et_error *error)
{
    char windows[512] = "";
    for (const et_perplexity_row *row = table->at; row < table->at + table->count; row++) {
        if (gives(row, used) && row->ppl != used->ppl) {
            et_fail(error, "%s at window %lld, stride %lld is given as both %g and %g", used->model,
                    (long long)used->window, (long long)used->stride, row->ppl, used->ppl);
            et_place(error, "line %llu", (unsigned long long)row->line);
            return et_remedy(error, "keep one, or give the rows different model names");
        }
        if (gives(row,
                  &(et_published_figure){.model = used->model, .window = row->window, .stride = row->window}))
            et_append(windows, sizeof windows, "%s%lld", *windows ? ", " : "", (long long)row->window);
    }
    if (!is_required || !isnan(used->ppl))
        return 0;
    const char *reason = et_why_unused(used);
    et_fail(error, "the table lacks %s at window %lld, stride %lld%s%s, so there is no gain to split",
            used->model, (long long)used->window, (long long)used->stride, reason ? ", as its cell " : "",
            reason ? reason : "");
    return et_remedy(error, "its nonoverlapping windows are: %s", *windows ? windows : "none");
}

static void refuse_model(const et_perplexities *table, const char *name, et_error *error)
{
    /* Each name stands between commas, so that one cannot pass for part of another. */
    char known[768] = ",";
    for (size_t i = 0; i < table->count; i++) {
        char item[ET_NAME_SIZE];
        et_format_into(item, sizeof item, ", %s,", table->at[i].model);
        if (!strstr(known, item))
            et_append(known, sizeof known, "%s", item + 1);
    }
    et_fail(error, "the table has no model named '%s'", name);
    if (table->count)
        et_remedy(error, "it has%.*s", (int)strlen(known) - 2, known + 1);
    else
        et_remedy(error, "it has no rows");
}

/* A row of the model: one with its training length, if any has that. */
static const et_perplexity_row *find_model(const et_perplexities *table, const char *name, et_error *error)
{
    const et_perplexity_row *found = NULL;
    for (size_t i = 0; i < table->count; i++) {
        const et_perplexity_row *row = &table->at[i];
        if (strcasecmp(row->model, name) != 0)
            continue;
        if (!found || !found->train_length) {
            found = row;
        } else if (row->train_length && row->train_length != found->train_length) {
            et_fail(error, "%s has two training lengths", name);
            et_place(error, "line %llu", (unsigned long long)row->line);
            et_remedy(error, "give each model a name of its own, such as alibi-512");
            return NULL;
        }
    }
    if (!found)
        refuse_model(table, name, error);
    return found;
}

static void choose_horizon(et_published_split *split, const et_perplexity_row *const rows[2])
{
    et_horizon horizon = {split->windows[BASELINE], ET_HORIZON_BASELINE_WINDOW};
    for (size_t side = 0; side < 2; side++)
        et_lower_horizon(&horizon, rows[side]->train_length);
    split->terms.horizon = horizon.context;
    split->horizon_source = horizon.source;
}

static int choose_runs(const et_perplexities *table, const et_published_options *options,
                       et_published_split *split, et_error *error)
{
    *split = (et_published_split){.horizon_source = ET_HORIZON_GIVEN, .terms.horizon = options->horizon};
    const et_perplexity_row *rows[2];
    for (size_t side = 0; side < 2; side++) {
        if (!(rows[side] = find_model(table, options->models[side], error)))
            return -1;
        split->models[side] = rows[side]->model;
        split->windows[side] = options->windows[side];
    }
    if (!split->windows[BASELINE])
        split->windows[BASELINE] =
            rows[BASELINE]->train_length ? rows[BASELINE]->train_length : options->horizon;
    if (!split->windows[BASELINE]) {
        et_fail(error, "the table gives no train_length for %s", options->models[BASELINE]);
        return et_remedy(error, "give --baseline-window");
    }
    if (!options->horizon)
        choose_horizon(split, rows);
    return 0;
}

int et_split_published(const et_perplexities *table, const et_published_options *options,
                       et_published_split *split, et_error *error)
{
    if (choose_runs(table, options, split, error))
        return -1;
    paper self = {table, find_usual_decimals(table), split};
    int64_t a = split->windows[BASELINE], b = split->windows[CANDIDATE];
    form baseline = loss_at(&self, BASELINE, a, a);
    form total = minus(baseline, loss_at(&self, CANDIDATE, b, b));
    size_t required = split->figure_count;
    find_terms(&self, total);
    for (size_t i = 0; i < split->figure_count; i++)
        split->figures[i].is_needed = true;
    split->stride_test = test_at_stride_one(&self, total);
    for (size_t i = 0; i < split->figure_count; i++)
        if (check_figure(table, &split->figures[i], i < required, error))
            return -1;
    return 0;
}
