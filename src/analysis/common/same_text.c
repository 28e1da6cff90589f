#include "analysis/common/same_text.h"

#include "analysis/common/contents.h"
#include "analysis/common/misfit.h"
#include "analysis/common/protocol.h"
#include "analysis/common/tokenizers.h"
#include "base/text.h"

#include <stdlib.h>

#define SAME_DOCUMENTS "score the same documents with the same ids; "
#define NEEDS_BYTES "different tokenizers compare only in bits per byte, which needs bytes in both dumps"

static bool can_pair_by_bytes(const et_dump *a, const et_dump *b)
{
    return a->info.has[ET_FIELD_BYTES] && b->info.has[ET_FIELD_BYTES] && !et_is_generated(a) &&
           !et_is_generated(b);
}

static void state_difference(const et_agreeing *pair, et_error *error)
{
    const et_agreement *seen = &pair->agreement;
    const char *other = pair->base.runs[0].dump->path;
    if (seen->mismatched)
        et_fail(error, "%.0f of %.0f tokens differ from those of %s", seen->mismatched, seen->compared,
                other);
    else if (seen->alike)
        et_fail(error, "part of its losses do not correlate with those of %s", other);
    else
        et_fail(error, "its losses do not correlate with those of %s (r = %.2f)", other,
                et_loss_correlation(seen));
    if (seen->mismatched || (seen->alike && seen->pos))
        et_place(error, "document %s, position %lld", seen->doc, (long long)seen->pos);
    et_in_file(error, pair->base.runs[1].dump->path);
}

/* If so, align=trust would pair unrelated tokens. */
static bool may_have_two_tokenizers(const et_agreeing *pair)
{
    const et_dump *a = pair->base.runs[0].dump, *b = pair->base.runs[1].dump;
    return pair->agreement.mismatched || et_names_two_tokenizers(a, b) || can_pair_by_bytes(a, b);
}

static int refuse_other_tokens(const et_agreeing *pair, et_error *error)
{
    et_append(error->cause, sizeof error->cause, ", so the runs are not on the same text");
    if (!may_have_two_tokenizers(pair))
        return et_remedy(error, SAME_DOCUMENTS NEEDS_BYTES " (align=trust skips this check)");
    et_append(error->cause, sizeof error->cause, " or have different tokenizers");
    if (can_pair_by_bytes(pair->base.runs[0].dump, pair->base.runs[1].dump))
        return et_remedy(error, SAME_DOCUMENTS "if only the tokenizers differ, use earlytok compare");
    return et_remedy(error, SAME_DOCUMENTS NEEDS_BYTES);
}

static int refuse_misfit(et_text_check *self, int64_t move, et_error *error)
{
    const et_run *run = &self->pair.base.runs[1];
    state_difference(&self->pair, error);
    /* A drift of one token a row can look like a shift over a row or two, so presets come first. */
    et_remedied_pair dumps;
    if (run->facts.access != ET_SPILLED_FOR_ROWS && et_find_presets(&self->pair, &dumps)) {
        et_append(error->cause, sizeof error->cause,
                  ": they drift out of step, as when each window's first token is not scored");
        return et_remedy(error, "give the pair as: %s", dumps.text);
    }
    if (et_agree_as_documents(&self->pair)) {
        et_append(error->cause, sizeof error->cause,
                  ": each row is a document, and one run's rows are truncated");
        return et_remedy(error, "add rows=documents to both, or give each row a doc");
    }
    if (move) {
        et_append(error->cause, sizeof error->cause,
                  ": it is out of step by %lld token%s, as from a missing or doubled BOS", llabs(move),
                  llabs(move) > 1 ? "s" : "");
        return et_remedy(error, "give it as %s%s,shift=%lld", run->dump->path, run->dump->given_keys,
                         (long long)(run->shift + move));
    }
    self->is_other_text = true;
    return refuse_other_tokens(&self->pair, error);
}

static int refuse_unshared(const et_run runs[2], et_error *error)
{
    et_fail(error, "it shares no token with %s", runs[0].dump->path);
    if (runs[1].dump->info.fingerprints)
        et_remedy(error, "responses without ids pair by their tokens, and no two have the same; if one run "
                         "is out of step by a missing or doubled BOS, add shift=1 or shift=-1 to it");
    else
        et_remedy(error, "tokens pair by doc and pos, so give the same documents the same ids in both, or "
                         "save their token ids");
    return et_in_file(error, runs[1].dump->path);
}

/* Whether a move is what two tools would differ by, and the user has not chosen a shift. */
static bool is_explained(const et_run runs[2], int64_t move)
{
    const et_dump *moved = runs[1].dump;
    return llabs(move) == 1 && moved->preset != runs[0].dump->preset && !et_keys_given(&moved->keys, "shift");
}

/* A model's loss on its own output says nothing of its loss on another model's. */
static bool lacks_generated_tokens(const et_text_check *self)
{
    const et_agreement *seen = &self->pair.agreement;
    const et_accumulator *base = &self->pair.base;
    bool has_generated = false, has_unpaired = false;
    for (const et_run *run = base->runs; run < base->runs + 2; run++) {
        has_generated |= et_is_generated(run->dump);
        has_unpaired |= et_is_generated(run->dump) && seen->shared < (double)run->facts.tokens;
    }
    bool must_be_paired = base->is_whole && !self->may_be_sample;
    return has_generated &&
           (seen->mismatched || seen->compared < seen->shared || (has_unpaired && must_be_paired));
}

static int refuse_generated(const et_run runs[2], et_error *error)
{
    size_t own = et_is_generated(runs[1].dump);
    et_fail(error, "it scores generated tokens, and nothing shows that %s has the same ones",
            runs[!own].dump->path);
    et_remedy(error, "score one given text with both models; ppl and curve show generated runs side by side");
    return et_in_file(error, runs[own].dump->path);
}

static int copy_aliases(const et_aliases *from, et_aliases *to, et_error *error)
{
    for (size_t i = 0; i < from->own.keys.count; i++)
        if (!et_add_alias(to, from->own.keys.at[i], from->given.keys.at[i])) {
            et_aliases_free(to);
            return et_fail_memory(error);
        }
    return 0;
}

/* Gives the second run the first's ids, if its tokens show them. A further run may have few tokens or none,
 * and is then taken to have the ids that the first run had before it was given others. Returns ET_GO_ON if
 * neither applies. */
static et_next_step mend_ids(const et_text_check *self, et_error *error)
{
    const et_accumulator *base = &self->pair.base;
    const et_dump *reference = base->runs[0].dump, *dump = base->runs[1].dump;
    et_aliases aliases = {0};
    if (et_has_aliases(&dump->aliases) || dump->info.fingerprints)
        return ET_GO_ON;
    if (et_can_compare_tokens(reference, dump) && et_pair_by_content(base, &aliases, error))
        return ET_REFUSE;
    if (!et_has_aliases(&aliases) && self->may_be_sample &&
        copy_aliases(&reference->aliases, &aliases, error))
        return ET_REFUSE;
    if (!et_has_aliases(&aliases))
        return ET_GO_ON;
    et_scan_set_aliases(base->scan, base->runs[1].number, aliases);
    return ET_START_OVER;
}

static et_next_step finish(void *user, et_error *error)
{
    et_text_check *self = user;
    const et_accumulator *base = &self->pair.base;
    const et_run *runs = base->runs;
    if (lacks_generated_tokens(self))
        return refuse_generated(runs, error);
    bool is_trusted = et_is_trusted_pair(runs[0].dump, runs[1].dump);
    bool shares_any = self->pair.agreement.shared;
    if (shares_any ? is_trusted || et_judge_agreement(&self->pair) != ET_TEXTS_DIFFER : !base->is_whole)
        return ET_GO_ON;
    /* A model that has collapsed, or is barely trained, correlates with no other on the same text. */
    if (shares_any && !et_agrees_by_tokens(&self->pair) &&
        et_can_compare_tokens(runs[0].dump, runs[1].dump)) {
        et_agree_by_tokens(&self->pair);
        return ET_START_OVER; /* so that nothing that relies on this check ends before it */
    }
    et_next_step step = mend_ids(self, error);
    if (step != ET_GO_ON)
        return step;
    if (!shares_any)
        return refuse_unshared(runs, error);
    int64_t move = et_find_move(&self->pair);
    if (self->has_shifted || !is_explained(runs, move))
        return refuse_misfit(self, move, error);
    self->has_shifted = true;
    et_scan_set_shift(base->scan, runs[1].number, runs[1].shift + move);
    return ET_START_OVER;
}

static const et_accumulator_type text_check_type = {.size = sizeof(et_text_check),
                                                    .partial_size = sizeof(et_agreement),
                                                    .required_runs = 2,
                                                    .is_check = true,
                                                    .plan = et_plan_agreement,
                                                    .add = et_add_agreement,
                                                    .merge = et_merge_agreement,
                                                    .finish = finish};

const et_text_check *et_add_text_check(et_scan *scan, size_t reference, size_t dump, bool by_tokens,
                                       et_error *error)
{
    const et_dump *first = et_scan_dump(scan, reference), *second = et_scan_dump(scan, dump);
    bool has_generated = et_is_generated(first) || et_is_generated(second);
    bool needs_tokens = (by_tokens || has_generated) && et_can_compare_tokens(first, second);
    et_text_check *check = et_scan_find(scan, &text_check_type, ET_TWO_DUMPS(reference, dump));
    bool is_enough = check && (!needs_tokens || et_agrees_by_tokens(&check->pair));
    if (is_enough && !(has_generated && by_tokens && check->may_be_sample))
        return check;
    check = et_scan_add(scan, &text_check_type, ET_TWO_DUMPS(reference, dump), error);
    if (check)
        check->may_be_sample = !by_tokens;
    if (check && needs_tokens)
        et_agree_by_tokens(&check->pair);
    return check;
}

static const et_text_check *check_of_run(const et_accumulator *accumulator, size_t run, et_error *error)
{
    et_scan *scan = accumulator->scan;
    const et_run *runs = accumulator->runs;
    if (run == 1)
        return et_add_text_check(scan, runs[0].number, runs[1].number, true, error);
    /* Runs that are on the first's text are on one another's, so many rivals need only one check each. */
    const et_text_check *known =
        et_scan_find(scan, &text_check_type, ET_TWO_DUMPS(runs[0].number, runs[run].number));
    if (known)
        return known;
    /* Further runs go by their losses, which spares reading tokens for every position of every window. */
    return et_add_text_check(scan, runs[1].number, runs[run].number, false, error);
}

int et_require_same_text(et_accumulator *accumulator, et_error *error)
{
    const et_run *runs = accumulator->runs;
    if (et_require_context(runs, accumulator->run_count, error))
        return -1;
    for (size_t i = 1; i < accumulator->run_count; i++) {
        const et_text_check *check = check_of_run(accumulator, i, error);
        if (!check || et_scan_rely_on(accumulator, &check->pair.base, error))
            return -1;
    }
    return 0;
}

bool et_is_on_other_text(const et_accumulator *accumulator)
{
    for (size_t i = 0; i < accumulator->checks.count; i++) {
        const et_accumulator *check = accumulator->checks.at[i];
        if (check->stage == ET_REFUSED)
            return check->type == &text_check_type && ((const et_text_check *)check)->is_other_text;
    }
    return false;
}

int et_pair_by_bytes(et_scan *scan, size_t first, size_t second, bool *is_by_bytes, et_error *error)
{
    *is_by_bytes = false;
    if (!can_pair_by_bytes(et_scan_dump(scan, first), et_scan_dump(scan, second)))
        return 0;
    bool is_shared;
    if (et_share_tokenizer(scan, first, second, &is_shared, error))
        return -1;
    const et_text_check *check = et_scan_find(scan, &text_check_type, ET_TWO_DUMPS(first, second));
    *is_by_bytes = !is_shared || (check && check->is_other_text);
    return 0;
}

/* The check of the text then tests that on every token, which spares reading the runs' openings first. */
static bool claim_one_tokenizer(const et_dump *a, const et_dump *b)
{
    return *a->metadata.tokenizer && !strcmp(a->metadata.tokenizer, b->metadata.tokenizer) &&
           et_can_compare_tokens(a, b);
}

int et_settle_pair_unit(et_scan *scan, size_t first, size_t second, et_loss_unit *unit, et_error *error)
{
    if (*unit == ET_BITS_PER_BYTE)
        return et_settle_unit(scan, ET_TWO_DUMPS(first, second), unit, error);
    bool is_checked = et_scan_find(scan, &text_check_type, ET_TWO_DUMPS(first, second));
    if (!is_checked && claim_one_tokenizer(et_scan_dump(scan, first), et_scan_dump(scan, second)))
        return 0;
    bool is_by_bytes;
    if (et_pair_by_bytes(scan, first, second, &is_by_bytes, error))
        return -1;
    *unit = is_by_bytes ? ET_BITS_PER_BYTE : ET_NATS_A_TOKEN;
    return 0;
}

bool et_may_pair_by_bytes_instead(const et_accumulator *accumulator)
{
    const et_run *runs = accumulator->runs;
    const et_text_check *check =
        et_scan_find(accumulator->scan, &text_check_type, ET_TWO_DUMPS(runs[0].number, runs[1].number));
    return check && check->is_other_text && can_pair_by_bytes(runs[0].dump, runs[1].dump);
}

int et_require_own_tokens(et_accumulator *accumulator, et_error *error)
{
    et_scan *scan = accumulator->scan;
    const et_run *runs = accumulator->runs;
    if (et_require_context(runs, accumulator->run_count, error))
        return -1;
    for (size_t i = 2; i < accumulator->run_count; i++) {
        bool is_shared[2];
        for (size_t side = 0; side < 2; side++)
            if (et_share_tokenizer(scan, runs[side].number, runs[i].number, &is_shared[side], error))
                return -1;
        /* Where nothing tells, the split still refuses a run whose scores match neither model's. */
        if (is_shared[0] == is_shared[1])
            continue;
        const et_text_check *check =
            et_add_text_check(scan, runs[is_shared[1]].number, runs[i].number, false, error);
        if (!check || et_scan_rely_on(accumulator, &check->pair.base, error))
            return -1;
    }
    return 0;
}
