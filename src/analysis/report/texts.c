#include "analysis/report/texts.h"

#include "analysis/common/common_text.h"
#include "analysis/common/tokenizers.h"

/* A run on another text stays in the report, since the user may have meant it. One that a shift or a
 * preset would align is refused, since its keys are wrong. */
static int judge_text(et_entrant *run, et_error *error)
{
    const et_text_check *check = run->text_check;
    run->shares_text = !et_scan_await_trial(&check->pair.base, error);
    bool is_other_text =
        check->pair.base.stage == ET_REFUSED && (check->is_other_text || !check->pair.agreement.shared);
    return run->shares_text || is_other_text ? 0 : -1;
}

/* All the checks are added before any is awaited, so that they share one trial. */
static int check_tokens(const et_roster *roster, et_scan *scan, et_error *error)
{
    for (et_entrant *run = roster->at; run < roster->end; run++) {
        run->shares_text = run == roster->baseline;
        if (run == roster->baseline || !run->dump->has_context)
            continue;
        if (!(run->text_check = et_add_text_check(scan, roster->baseline->number, run->number, true, error)))
            return -1;
    }
    for (et_entrant *run = roster->at; run < roster->end; run++)
        if (run->text_check && judge_text(run, error))
            return -1;
    return 0;
}

static bool has_bytes(const et_entrant *run)
{
    return run->dump->info.has[ET_FIELD_BYTES];
}

static bool has_other_tokens(const et_entrant *run)
{
    return run->text_check && !run->shares_text;
}

static bool may_share_bytes(const et_roster *roster, const et_entrant *run)
{
    return has_other_tokens(run) && !run->protocol.is_sample && has_bytes(run) && has_bytes(roster->baseline);
}

/* A scan makes it once, so a run's split against the baseline will find it done. */
static const et_common_text *text_with_baseline(const et_roster *roster, const et_entrant *run, et_scan *scan,
                                                et_error *error)
{
    return et_add_common_text(scan, ET_TWO_DUMPS(roster->baseline->number, run->number), error);
}

/* Gives the run the number of an earlier one's tokenizer, or else one more than the highest so far. */
static int number_tokenizer(const et_roster *roster, et_entrant *run, et_scan *scan, et_error *error)
{
    bool is_shared;
    if (et_share_tokenizer(scan, roster->baseline->number, run->number, &is_shared, error))
        return -1;
    /* Two tokenizers may agree on the start of a text, but one cannot cut the same bytes in two ways. */
    if (is_shared && !run->shares_text)
        return 0;
    size_t next = 1;
    for (const et_entrant *earlier = roster->at; earlier < run; earlier++) {
        if (earlier->tokenizer != next)
            continue;
        if (et_share_tokenizer(scan, earlier->number, run->number, &is_shared, error))
            return -1;
        if (is_shared)
            break;
        next++;
    }
    run->tokenizer = next;
    return 0;
}

/* For a run with other tokens than the baseline's. */
static int judge_bytes(et_roster *roster, et_entrant *run, et_scan *scan, et_error *error)
{
    if (may_share_bytes(roster, run)) {
        const et_common_text *text = text_with_baseline(roster, run, scan, error);
        if (!text)
            return -1;
        run->shares_text = !et_scan_await(&text->base, error);
        if (!run->shares_text && (text->base.stage != ET_REFUSED || error->status != ET_ERROR_INPUT))
            return -1;
    }
    if (number_tokenizer(roster, run, scan, error))
        return -1;
    if (run->tokenizer && has_bytes(run) && has_bytes(roster->baseline))
        roster->unit = ET_BITS_PER_BYTE;
    return 0;
}

/* A sample has gaps, so its bytes line up with no run's. It is on the text that its model's runs are on. */
static void place_sample(const et_roster *roster, et_entrant *sample)
{
    for (const et_entrant *run = roster->at; run < roster->end; run++)
        if (run->model == sample->model && run->has_protocol && run->tokenizer == sample->tokenizer)
            sample->shares_text |= run->shares_text && run->tokenizer;
}

/* As with the tokens, all are added before any is awaited. */
static int check_bytes(et_roster *roster, et_scan *scan, et_error *error)
{
    for (const et_entrant *run = roster->at; run < roster->end; run++)
        if (may_share_bytes(roster, run) && !text_with_baseline(roster, run, scan, error))
            return -1;
    for (et_entrant *run = roster->at; run < roster->end; run++)
        if (has_other_tokens(run) && judge_bytes(roster, run, scan, error))
            return -1;
    for (et_entrant *run = roster->at; run < roster->end; run++)
        if (has_other_tokens(run) && run->protocol.is_sample)
            place_sample(roster, run);
    return 0;
}

/* A split in bits per byte asks after its runs' tokenizers. If it had to read them then, the sections that
 * were added before it would take a pass of their own. */
static int read_tokenizers(const et_roster *roster, et_scan *scan, et_error *error)
{
    bool is_shared;
    for (const et_entrant *run = roster->at; run < roster->end; run++)
        if (run->text_check &&
            et_share_tokenizer(scan, roster->baseline->number, run->number, &is_shared, error))
            return -1;
    return 0;
}

int et_compare_texts(et_roster *roster, et_scan *scan, et_error *error)
{
    if (check_tokens(roster, scan, error) || check_bytes(roster, scan, error))
        return -1;
    bool is_by_bytes = roster->unit == ET_BITS_PER_BYTE;
    /* A sample takes its unit from the run that it adds to. */
    for (et_entrant *run = roster->at; run < roster->end; run++)
        run->lacks_unit = is_by_bytes ? !has_bytes(run) && !run->protocol.is_sample : run->tokenizer != 0;
    return is_by_bytes ? read_tokenizers(roster, scan, error) : 0;
}
