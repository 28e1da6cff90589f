#include "analysis/common/paired.h"

#include "api/options.h"
#include "base/text.h"

#include <stdalign.h>
#include <stdlib.h>

/* The candidate is checked against the baseline, and further dumps against the candidate. */
static size_t reference_of(size_t dump)
{
    return dump > 1;
}

bool et_can_compare_tokens(const et_dump *a, const et_dump *b)
{
    return a->info.has[ET_FIELD_TOKEN] && b->info.has[ET_FIELD_TOKEN] &&
           a->info.has_token_text == b->info.has_token_text;
}

int et_paired_open(et_paired *paired, et_dump *const *dumps, size_t count, size_t least, unsigned wants,
                   const et_options *options, et_error *error)
{
    *paired = (et_paired){.dumps = dumps, .count = count, .options = options};
    if (!(paired->names = et_name_runs(dumps, count, least, error)) ||
        !(paired->scan = et_scan_open(dumps, count, wants, options, error)))
        return -1;
    for (size_t i = 0; i < count; i++)
        if (et_dump_require_context(dumps[i], error))
            return -1;
    /* Further dumps are checked by their losses, which spares reading tokens for every position of every
     * window. */
    bool compares_tokens = count > 1 && et_can_compare_tokens(dumps[0], dumps[1]);
    for (size_t i = 0; i < 2 && compares_tokens; i++)
        et_scan_set_wants(paired->scan, i, wants | ET_FIELD_BIT(ET_FIELD_TOKEN));
    paired->agreements = calloc(count, sizeof *paired->agreements);
    return paired->agreements ? 0 : et_fail_memory(error);
}

void et_paired_close(et_paired *paired)
{
    et_scan_close(paired->scan);
    free(paired->names);
    free(paired->agreements);
    *paired = (et_paired){0};
}

/* A pass that also gathers the agreements, which follow its own state in each thread's. */
typedef struct checked_pass {
    et_paired *paired;
    const et_pass *inner;
    size_t offset;
} checked_pass;

static et_agreement *agreements_in(const checked_pass *self, et_work *work)
{
    return (et_agreement *)((char *)work->state + self->offset);
}

static void begin(void *user)
{
    checked_pass *self = user;
    memset(self->paired->agreements, 0, self->paired->count * sizeof(et_agreement));
    if (self->inner->begin)
        self->inner->begin(self->inner->user);
}

static int reduce(const void *user, et_work *work, const et_frame *frame, et_error *error)
{
    const checked_pass *self = user;
    for (size_t i = 1; i < self->paired->count; i++)
        if (!et_agreement_add(&agreements_in(self, work)[i], &work->arena, frame, reference_of(i), i))
            return et_fail_memory(error);
    return self->inner->reduce ? self->inner->reduce(self->inner->user, work, frame, error) : 0;
}

static int fold(void *user, et_work *work, et_error *error)
{
    checked_pass *self = user;
    for (size_t i = 1; i < self->paired->count; i++)
        et_agreement_merge(&self->paired->agreements[i], &agreements_in(self, work)[i]);
    return self->inner->fold ? self->inner->fold(self->inner->user, work, error) : 0;
}

static int run_unjudged(et_paired *paired, const et_pass *pass, et_error *error)
{
    checked_pass self = {paired, pass,
                         (pass->state_size / alignof(et_agreement) + 1) * alignof(et_agreement)};
    et_pass outer = *pass;
    outer.user = &self;
    outer.begin = begin;
    outer.reduce = reduce;
    outer.fold = fold;
    outer.state_size = self.offset + paired->count * sizeof(et_agreement);
    return et_scan_run(paired->scan, &outer, error);
}

static et_agreeing judge(const et_paired *paired, size_t dump)
{
    return et_judge_agreement(&paired->agreements[dump], paired->dumps[reference_of(dump)],
                              paired->dumps[dump]);
}

/* Whether the start of the dump agrees with its reference once it is moved. */
static bool agrees_when_moved(et_paired *paired, size_t dump, int64_t move)
{
    int64_t shift = et_scan_shift(paired->scan, dump);
    et_error unused;
    et_scan_set_shift(paired->scan, dump, shift + move);
    int status = run_unjudged(paired, &(et_pass){.is_sample = true}, &unused);
    et_scan_set_shift(paired->scan, dump, shift);
    return !status && judge(paired, dump) == ET_TEXTS_AGREE;
}

static int64_t find_move(et_paired *paired, size_t dump, int64_t farthest)
{
    for (int64_t move = 1; move <= farthest; move = move > 0 ? -move : 1 - move)
        if (agrees_when_moved(paired, dump, move))
            return move;
    return 0;
}

/* A copy of the dump under a preset, and the keys that say so. NULL if the preset cannot apply. A tool's
 * window is one more than the largest context, and a flat dump's window= may be either. */
static et_dump *under_preset(const et_dump *dump, et_preset preset, bool gave_largest, char *keys,
                             size_t size)
{
    bool is_matrix = dump->info.layout == ET_LAYOUT_WINDOW;
    int64_t window = is_matrix ? dump->info.most_context + 1 : dump->metadata.window + gave_largest;
    char text[24];
    et_format_into(text, sizeof text, "%lld", (long long)window);
    *keys = '\0';
    if (preset)
        et_format_into(keys, size, ",protocol=%s,window=%s", et_preset_names[preset], text);
    bool is_bare = !dump->preset && !dump->info.has[ET_FIELD_START] && !dump->info.has[ET_FIELD_POS] &&
                   (is_matrix || !dump->info.gives_context);
    et_error unused;
    et_dump *copy = !preset || is_bare ? et_dump_copy(dump, &unused) : NULL;
    if (copy && preset &&
        (et_dump_set(copy, "protocol", et_preset_names[preset], &unused) ||
         et_dump_set(copy, "window", text, &unused))) {
        et_dump_close(copy);
        return NULL;
    }
    return copy;
}

/* How well the two agree under these presets, from 0 for not at all. Writes them as the user would give them.
 */
static double agreement_under(const et_paired *paired, size_t dump, const et_preset presets[2],
                              bool gave_largest, char *text, size_t size)
{
    const et_dump *given[2] = {paired->dumps[reference_of(dump)], paired->dumps[dump]};
    char keys[2][64];
    et_dump *copies[2];
    for (size_t i = 0; i < 2; i++)
        copies[i] = under_preset(given[i], presets[i], gave_largest, keys[i], sizeof keys[i]);
    et_paired trial = {0};
    et_error unused;
    bool agrees = copies[0] && copies[1] &&
                  !et_paired_open(&trial, copies, 2, 2, 0, paired->options, &unused) &&
                  (agrees_when_moved(&trial, 1, 0) || (presets[0] != presets[1] && find_move(&trial, 1, 1)));
    /* Where tokens match there is no correlation, and fmin gives 1. */
    double quality = agrees ? fmin(1, et_loss_correlation(&trial.agreements[1])) : 0;
    et_format_into(text, size, "%s%s%s %s%s%s", given[0]->path, given[0]->given_keys, keys[0], given[1]->path,
                   given[1]->given_keys, keys[1]);
    et_paired_close(&trial);
    et_dump_close(copies[0]);
    et_dump_close(copies[1]);
    return quality;
}

/* A window that is one token off drifts slowly enough to pass, so every choice is tried. */
static bool find_presets(const et_paired *paired, size_t dump, char *text, size_t size)
{
    static const et_preset tries[][2] = {
        {ET_PRESET_HF, ET_PRESET_HF},          {ET_PRESET_HF, ET_PRESET_NONE},
        {ET_PRESET_NONE, ET_PRESET_HF},        {ET_PRESET_LLAMA_CPP, ET_PRESET_NONE},
        {ET_PRESET_NONE, ET_PRESET_LLAMA_CPP}, {ET_PRESET_LLAMA_CPP, ET_PRESET_LLAMA_CPP},
        {ET_PRESET_LLAMA_CPP, ET_PRESET_HF},   {ET_PRESET_HF, ET_PRESET_LLAMA_CPP}};
    double best = 0;
    for (size_t i = 0; i < 2 * ET_LENGTH(tries); i++) {
        char dumps[sizeof(((et_error *)NULL)->remedy)];
        double quality = agreement_under(paired, dump, tries[i / 2], i % 2, dumps, sizeof dumps);
        if (quality > best)
            et_format_into(text, size, "%s", dumps);
        best = fmax(best, quality);
    }
    return best > 0;
}

static void state_difference(const et_paired *paired, size_t dump, const et_agreement *seen, et_error *error)
{
    const char *other = paired->dumps[reference_of(dump)]->path;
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
    et_in_file(error, paired->dumps[dump]->path);
}

/* Shifts the dump to fit where its tool explains that; else fails. */
static int mend_or_refuse(et_paired *paired, size_t dump, bool may_mend, et_error *error)
{
    enum { FARTHEST_MOVE = 4 };
    const et_dump *own = paired->dumps[dump], *other = paired->dumps[reference_of(dump)];
    et_agreement seen = paired->agreements[dump];
    int64_t move = find_move(paired, dump, FARTHEST_MOVE), shift = et_scan_shift(paired->scan, dump) + move;
    if (may_mend && llabs(move) == 1 && own->preset != other->preset && !et_keys_given(&own->keys, "shift")) {
        et_scan_set_shift(paired->scan, dump, shift);
        return 0;
    }
    /* A drift of one token a row can look like a shift while the sample is a row or two, so presets come
     * first. */
    char dumps[sizeof error->remedy];
    bool has_presets =
        !et_scan_facts(paired->scan, dump)->was_sorted && find_presets(paired, dump, dumps, sizeof dumps);
    state_difference(paired, dump, &seen, error);
    if (has_presets) {
        et_append(error->cause, sizeof error->cause,
                  ": they drift out of step, as when each window's first token is not scored");
        return et_remedy(error, "give the pair as: %s", dumps);
    }
    if (move) {
        et_append(error->cause, sizeof error->cause,
                  ": it is out of step by %lld token%s, as from a missing or doubled BOS", llabs(move),
                  llabs(move) > 1 ? "s" : "");
        return et_remedy(error, "give it as %s%s,shift=%lld", own->path, own->given_keys, (long long)shift);
    }
    paired->is_other_text = true;
    et_append(error->cause, sizeof error->cause, ", so the runs are not on the same text");
    return et_remedy(error,
                     "score the same documents with the same ids; different tokenizers compare only in bits "
                     "per byte, which needs bytes in both dumps (align=trust skips this check)");
}

static int refuse_unshared(const et_paired *paired, size_t dump, et_error *error)
{
    et_fail(error, "it shares no token with %s", paired->dumps[reference_of(dump)]->path);
    if (paired->dumps[dump]->info.fingerprints)
        et_remedy(error, "responses without ids pair by their tokens, and no two have the same; if one run "
                         "is out of step by a missing or doubled BOS, add shift=1 or shift=-1 to it");
    else
        et_remedy(error, "tokens pair by doc and pos, so give the same documents the same ids in both");
    return et_in_file(error, paired->dumps[dump]->path);
}

static size_t first_misfit(const et_paired *paired)
{
    size_t dump = 1;
    for (; dump < paired->count; dump++) {
        bool is_trusted = paired->dumps[dump]->keys.align == ET_ALIGN_TRUST ||
                          paired->dumps[reference_of(dump)]->keys.align == ET_ALIGN_TRUST;
        if (paired->agreements[dump].shared ? !is_trusted && judge(paired, dump) == ET_TEXTS_DIFFER
                                            : et_scan_is_whole(paired->scan))
            break;
    }
    return dump;
}

int et_paired_run(et_paired *paired, const et_pass *pass, et_error *error)
{
    for (size_t mended = 0;;) {
        if (run_unjudged(paired, pass, error))
            return -1;
        size_t dump = first_misfit(paired);
        if (dump >= paired->count)
            return 0;
        if (!paired->agreements[dump].shared)
            return refuse_unshared(paired, dump, error);
        if (mend_or_refuse(paired, dump, dump > mended, error))
            return -1;
        mended = dump;
    }
}

void et_paired_say(const et_paired *paired, et_result *result)
{
    for (size_t i = 0; i < paired->count; i++) {
        et_say_findings(result, paired->names[i].text, paired->dumps[i], et_scan_facts(paired->scan, i));
        long long shift = et_scan_shift(paired->scan, i);
        if (shift && paired->count > 1)
            et_say(result, ET_NOTE,
                   "The positions of %s are shifted by %+lld to pair its tokens with the others'.",
                   paired->names[i].text, shift);
    }
}

void et_paired_say_intervals(const et_paired *paired, et_result *result)
{
    et_say_intervals(result, et_scan_groups(paired->scan), et_option_confidence(paired->options));
}
