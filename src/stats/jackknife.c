#include "stats/jackknife.h"

#include "base/assert.h"
#include "base/kernels.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_statistics_double.h>
#include <stdlib.h>

/* Sets the factors of the two intervals from the weights of the groups that were left out. Hansen's
 * adjustment (2022, "Jackknife standard errors for clustered regression") takes a group with the share w of
 * the weight to move the statistic in proportion to w / (1 - w). */
static void weigh(et_replicates *self, const double *weights, double confidence)
{
    double count = (double)self->count, total = et_sum(weights, self->count), h1 = 0, h2 = 0, h4 = 0;
    if (self->count < 2) {
        self->plain_factor = self->adjusted_factor = NAN;
        return;
    }
    for (size_t i = 0; i < self->count; i++) {
        double h = weights[i] / (total - weights[i]);
        h1 += h;
        h2 += h * h;
        h4 += h * h * h * h;
    }
    double plain_t = et_t_for_groups(confidence, self->count);
    double adjusted_t = et_t_quantile(confidence, fmax(1, h1 * h1 / (h2 + h2 * h2 - h4)));
    self->plain_factor = plain_t * plain_t * (count - 1) / count;
    self->adjusted_factor = adjusted_t * adjusted_t / h1;
}

/* The sum over the replicates of the product of two statistics' deviations. */
typedef struct products {
    double about_mean, about_whole;
} products;

static products multiply(const et_replicates *self, const double *whole, size_t first, size_t second)
{
    double count = (double)self->count, first_mean = 0, second_mean = 0;
    for (const double *row = self->rows; row < self->rows + self->count * self->width; row += self->width) {
        first_mean += (row[first] - whole[first]) / count;
        second_mean += (row[second] - whole[second]) / count;
    }
    products sums = {0};
    for (const double *row = self->rows; row < self->rows + self->count * self->width; row += self->width) {
        double x = row[first] - whole[first], y = row[second] - whole[second];
        sums.about_mean += (x - first_mean) * (y - second_mean);
        sums.about_whole += x * y;
    }
    return sums;
}

/* Widens an interval to hold another. An end that is NaN adds nothing. */
static void include(et_estimate *estimate, double low, double high)
{
    estimate->low = fmin(estimate->low, low);
    estimate->high = fmax(estimate->high, high);
}

et_estimate et_estimate_of(const et_resampling *self, size_t statistic)
{
    const et_replicates *finest = &self->cuts[0];
    double count = (double)finest->count, value = self->whole[statistic];
    et_estimate estimate = {value, NAN, NAN, NAN, finest->count};
    if (finest->count < 2)
        return estimate;
    estimate.se = sqrt(multiply(finest, self->whole, statistic, statistic).about_mean * (count - 1) / count);
    for (const et_replicates *cut = finest; cut < finest + self->cut_count; cut++) {
        products squares = multiply(cut, self->whole, statistic, statistic);
        double margin =
            sqrt(fmax(cut->plain_factor * squares.about_mean, cut->adjusted_factor * squares.about_whole));
        include(&estimate, value - margin, value + margin);
    }
    return estimate;
}

/* How far a document that holds most of the weight would move the statistic, if its own value lay one of the
 * other documents' standard deviations out. It is 0 where there is no such document. */
static double sway_of_majority(const et_resampling *self, size_t statistic)
{
    const et_replicates *cut = &self->cuts[0];
    if (cut->count < 3 || self->groups->block_length)
        return 0;
    double total = et_total(self->groups, self->weight), value = self->whole[statistic], majority = 0;
    double shares[ET_MOST_GROUPS], own_values[ET_MOST_GROUPS];
    size_t others = 0;
    const double *row = cut->rows;
    for (size_t group = 0; group < self->groups->count; group++) {
        double share = et_group_sum(self->groups, group, self->weight) / total;
        if (share > 0.5) {
            majority = share;
        } else if (share > 0) {
            shares[others] = share;
            own_values[others++] = (value - (1 - share) * row[statistic]) / share;
        }
        row += share > 0 ? cut->width : 0;
    }
    return majority ? majority * gsl_stats_wsd(shares, 1, own_values, 1, others) : 0;
}

/* When the long document happens to lie near the others' mean, leaving it out moves nothing, and even the
 * adjusted interval shrinks. So it is taken to vary at least half as much as they do. */
et_estimate et_own_mean_of(const et_resampling *self, size_t statistic)
{
    et_estimate estimate = et_estimate_of(self, statistic);
    double margin =
        gsl_cdf_ugaussian_Qinv((1 - self->confidence) / 2) * sway_of_majority(self, statistic) / 2;
    if (margin > 0)
        include(&estimate, estimate.value - margin, estimate.value + margin);
    return estimate;
}

/* The skewness of the groups' effects on one statistic less a multiple of another. It is 0 where they have
 * too few values to show any. */
static double skewness_of(const et_resampling *self, size_t statistic, double multiple, size_t other)
{
    const et_replicates *cut = &self->cuts[0];
    const double *end = cut->rows + cut->count * cut->width;
    double count = (double)cut->count, mean = 0, squares = 0, cubes = 0;
    for (const double *row = cut->rows; row < end; row += cut->width)
        mean += (row[statistic] - multiple * row[other]) / count;
    for (const double *row = cut->rows; row < end; row += cut->width) {
        double effect = mean - (row[statistic] - multiple * row[other]);
        squares += effect * effect;
        cubes += effect * effect * effect;
    }
    if (count < 3 || !(squares > 0))
        return 0;
    return count * sqrt(count - 1) / (count - 2) * cubes / (squares * sqrt(squares));
}

et_estimate et_skewed_estimate_of(const et_resampling *self, size_t statistic)
{
    double skewness = skewness_of(self, statistic, 0, statistic);
    return et_allow_for_skew(et_estimate_of(self, statistic), skewness, self->confidence);
}

static et_estimate skewed_own_mean_of(const et_resampling *self, size_t statistic)
{
    double skewness = skewness_of(self, statistic, 0, statistic);
    return et_allow_for_skew(et_own_mean_of(self, statistic), skewness, self->confidence);
}

et_estimate et_share_of(const et_resampling *self, size_t part, size_t whole)
{
    if (!et_excludes_zero(et_skewed_estimate_of(self, whole)))
        return ET_NO_ESTIMATE;
    const double *values = self->whole;
    double share = values[part] / values[whole];
    et_estimate estimate = {share, NAN, NAN, NAN, self->cuts[0].count};
    for (const et_replicates *cut = self->cuts; cut < self->cuts + self->cut_count && cut->count > 1; cut++) {
        products parts = multiply(cut, values, part, part), cross = multiply(cut, values, part, whole),
                 wholes = multiply(cut, values, whole, whole);
        double plain = cut->plain_factor, adjusted = cut->adjusted_factor;
        et_margins both[] = {
            {plain * parts.about_mean, plain * cross.about_mean, plain * wholes.about_mean},
            {adjusted * parts.about_whole, adjusted * cross.about_whole, adjusted * wholes.about_whole}};
        for (size_t i = 0; i < ET_LENGTH(both); i++) {
            et_estimate roots = et_fieller(values[part], values[whole], both[i], self->confidence);
            include(&estimate, roots.low, roots.high);
        }
        if (cut == self->cuts) {
            double squares =
                parts.about_mean - 2 * share * cross.about_mean + share * share * wholes.about_mean;
            estimate.se = sqrt(fmax(0, squares) * (1 - 1 / (double)cut->count)) / fabs(values[whole]);
        }
    }
    double skewness = skewness_of(self, part, share, whole);
    return et_allow_for_skew(estimate, values[whole] > 0 ? skewness : -skewness, self->confidence);
}

/* The rows that a resampling fills: the whole's, and one for each group in each cut. */
static size_t count_rows(const et_groups *groups)
{
    return 1 + groups->count + (groups->block_length ? ET_MOST_BLOCKS : 0);
}

/* Works out the statistics without each `joined` groups in turn. sums is room for a row of them. */
static void leave_out(et_replicates *cut, const et_groups *groups, const et_statistics_of_sums *of,
                      size_t joined, double *sums, double confidence)
{
    ET_ASSERT(groups->count <= (groups->block_length ? ET_MOST_BLOCKS : ET_MOST_GROUPS));
    double weights[ET_MOST_GROUPS];
    for (size_t first = 0; first < groups->count; first += joined) {
        size_t end = ET_MIN(first + joined, groups->count);
        double weight = 0;
        for (size_t group = first; group < end; group++)
            weight += et_group_sum(groups, group, of->weight);
        if (weight == 0)
            continue;
        for (size_t column = 0; column < of->width; column++) {
            sums[column] = et_total(groups, column);
            for (size_t group = first; group < end; group++)
                sums[column] -= et_group_sum(groups, group, column);
        }
        of->find(of->user, sums, cut->rows + cut->count * cut->width);
        weights[cut->count++] = weight;
    }
    weigh(cut, weights, confidence);
}

/* rows has room for count_rows of the statistics. */
static et_resampling resample_into(double *rows, double *sums, const et_groups *groups,
                                   const et_statistics_of_sums *of, double confidence)
{
    et_resampling self = {.whole = rows,
                          .cut_count = groups->block_length ? ET_MOST_CUTS : 1,
                          .groups = groups,
                          .weight = of->weight,
                          .confidence = confidence};
    for (size_t column = 0; column < of->width; column++)
        sums[column] = et_total(groups, column);
    of->find(of->user, sums, self.whole);
    rows += of->count;
    for (size_t i = 0; i < self.cut_count; i++) {
        self.cuts[i] = (et_replicates){.rows = rows, .width = of->count};
        leave_out(&self.cuts[i], groups, of, (size_t)1 << i, sums, confidence);
        rows += self.cuts[i].count * of->count;
    }
    return self;
}

bool et_resample(et_resampling *self, const et_groups *groups, et_statistics_of_sums of, double confidence)
{
    size_t values = count_rows(groups) * of.count;
    double *rows = calloc(values + of.width, sizeof *rows);
    *self = rows ? resample_into(rows, rows + values, groups, &of, confidence) : (et_resampling){0};
    return rows;
}

void et_resampling_free(et_resampling *self)
{
    free(self->whole);
    *self = (et_resampling){0};
}

bool et_jackknife(const et_groups *groups, size_t width, size_t weight, et_statistics *statistics, void *user,
                  double confidence, et_estimate *estimates, size_t count)
{
    et_resampling resampling;
    if (!et_resample(&resampling, groups, (et_statistics_of_sums){statistics, user, count, width, weight},
                     confidence))
        return false;
    for (size_t i = 0; i < count; i++)
        estimates[i] = et_estimate_of(&resampling, i);
    et_resampling_free(&resampling);
    return true;
}

static void find_mean(void *user, const double *cell, double *mean)
{
    (void)user;
    *mean = cell[ET_CELL_SUM] / cell[ET_CELL_COUNT];
}

typedef et_estimate interval_rule(const et_resampling *resampling, size_t statistic);

/* total is the sum of the cells. */
static et_estimate mean_of_cells(double *cells, double *total, size_t count, int64_t block_length,
                                 double confidence, interval_rule *rule)
{
    if (total[ET_CELL_COUNT] == 0)
        return ET_NO_ESTIMATE;
    et_doubles rows[ET_MOST_GROUPS];
    for (size_t i = 0; i < count; i++)
        rows[i] = (et_doubles){.at = cells + i * ET_CELL, .count = ET_CELL};
    et_groups groups = {
        .count = count, .width = ET_CELL, .rows = rows, .total = total, .block_length = block_length};
    et_statistics_of_sums mean = {.find = find_mean, .count = 1, .width = ET_CELL, .weight = ET_CELL_COUNT};
    double means[1 + ET_MOST_GROUPS], sums[ET_CELL];
    et_resampling resampling = resample_into(means, sums, &groups, &mean, confidence);
    return rule(&resampling, 0);
}

static et_estimate ratio_of_columns(const et_groups *groups, size_t plus, size_t minus, size_t denominator,
                                    double confidence, interval_rule *rule)
{
    double cells[ET_MOST_GROUPS][ET_CELL];
    for (size_t group = 0; group < groups->count; group++) {
        cells[group][ET_CELL_SUM] = et_group_sum(groups, group, plus) - et_group_sum(groups, group, minus);
        cells[group][ET_CELL_COUNT] = et_group_sum(groups, group, denominator);
    }
    double total[ET_CELL] = {et_total(groups, plus) - et_total(groups, minus), et_total(groups, denominator)};
    return mean_of_cells(*cells, total, groups->count, groups->block_length, confidence, rule);
}

et_estimate et_ratio_difference(const et_groups *groups, size_t plus, size_t minus, size_t denominator,
                                double confidence)
{
    return ratio_of_columns(groups, plus, minus, denominator, confidence, et_estimate_of);
}

et_estimate et_skewed_ratio(const et_groups *groups, size_t numerator, size_t denominator, double confidence)
{
    return ratio_of_columns(groups, numerator, SIZE_MAX, denominator, confidence, et_skewed_estimate_of);
}

et_estimate et_own_mean(const et_groups *groups, size_t numerator, size_t denominator, double confidence)
{
    return ratio_of_columns(groups, numerator, SIZE_MAX, denominator, confidence, et_own_mean_of);
}

et_estimate et_ratio(const et_groups *groups, size_t numerator, size_t denominator, double confidence)
{
    return et_ratio_difference(groups, numerator, SIZE_MAX, denominator, confidence);
}

static et_estimate ratio_by_group(const et_groups *groups, double *cells, double confidence,
                                  interval_rule *rule)
{
    double total[ET_CELL] = {0};
    for (size_t i = 0; i < groups->count * ET_CELL; i++)
        total[i % ET_CELL] += cells[i];
    return mean_of_cells(cells, total, groups->count, groups->block_length, confidence, rule);
}

et_estimate et_ratio_by_group(const et_groups *groups, double *cells, double confidence)
{
    return ratio_by_group(groups, cells, confidence, et_estimate_of);
}

et_estimate et_skewed_ratio_by_group(const et_groups *groups, double *cells, double confidence)
{
    return ratio_by_group(groups, cells, confidence, et_skewed_estimate_of);
}

et_estimate et_skewed_own_mean_by_group(const et_groups *groups, double *cells, double confidence)
{
    return ratio_by_group(groups, cells, confidence, skewed_own_mean_of);
}

et_estimate et_ratio_of_cells(double *cells, size_t count, double confidence)
{
    return et_ratio_by_group(&(et_groups){.count = count}, cells, confidence);
}
