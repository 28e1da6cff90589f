#include "scores/fields.h"

#include <limits.h>

_Static_assert(ET_FIELDS <= CHAR_BIT * sizeof(et_field_set), "a set has a bit for each field");

// clang-format off
const et_field_row et_fields[ET_FIELDS] = {
    [ET_FIELD_NLL] = {
        {"nll", "[COL]", "the values are losses; COL names their column, dataset or JSON path"},
        "nll nlls loss losses tokennll tokennlls tokenloss tokenlosses pertokenloss pertokenlosses "
        "pertokennll losspertoken nllloss neglogprob neglogprobs negloglikelihood negativeloglikelihood "
        "crossentropy celoss xent surprisal surprisals",
        ET_HOLDS_REAL, ET_ROLE_SCORE, .is_carried = false},
    [ET_FIELD_LOGPROB] = {
        {"logprob", "[COL]", "the values are log-probabilities"},
        "logprob logprobs tokenlogprob tokenlogprobs logprobability logprobabilities logp logps "
        "pertokenlogprobs pertokenlogps targetlogprob targetlogprobs loglikelihood loglikelihoods loglik "
        "tokenloglikelihoods promptlogprobs alllogprobs lprobs",
        ET_HOLDS_REAL, ET_ROLE_SCORE, .is_carried = false},
    [ET_FIELD_DOC] = {
        {"doc", "COL", "where the document ids are"},
        "doc docs docid docids document documents documentid documentids docidx docindex sentenceid sentid "
        "sequenceid seqid sampleid exampleid textid promptid sampleidx sample",
        ET_HOLDS_NAME, ET_ROLE_PLACE, .is_carried = false},
    [ET_FIELD_POS] = {
        {"pos", "COL", "where each token's position in its document is"},
        "pos position positions tokenpos tokenposition tokenidx tokenindex",
        ET_HOLDS_WHOLE, ET_ROLE_PLACE, .is_carried = false},
    [ET_FIELD_CONTEXT] = {
        {"context", "COL", "where the number of input positions that the model saw is"},
        "context contexts ctx contextlength contextlengths contextlen ctxlen contextsize",
        ET_HOLDS_WHOLE, ET_ROLE_PLACE, .is_carried = false},
    [ET_FIELD_TOKEN] = {
        {"token", "COL", "where the tokens' ids or text are"},
        "token tokens tokenid tokenids targetid targetids inputids tokentext tokenstr",
        ET_HOLDS_TOKEN, ET_ROLE_DETAIL, .is_carried = true},
    [ET_FIELD_BYTES] = {
        {"bytes", "COL", "where the tokens' lengths in UTF-8 bytes are"},
        "bytes nbytes numbytes tokenbytes bytelength bytelen",
        ET_HOLDS_WHOLE, ET_ROLE_DETAIL, .is_carried = true},
    [ET_FIELD_DOMAIN] = {
        {"group", "COL", "where the domain labels are"},
        "group groups domain",
        ET_HOLDS_NAME, ET_ROLE_DETAIL, .is_carried = false},
    [ET_FIELD_START] = {
        {"start", "COL", "where the position of each window's first input is"},
        "start starts windowstart beginloc",
        ET_HOLDS_WHOLE, ET_ROLE_PLACE, .is_per_list = true},
    [ET_FIELD_LENGTH] = {
        {"length", "COL", "where each row's number of scores is"},
        "length lengths lens seqlen seqlens doclengths doclens seqlengths sequencelengths",
        ET_HOLDS_WHOLE, ET_ROLE_MASK, .is_per_list = true},
    [ET_FIELD_LOSS_MASK] = {
        {"loss_mask", "COL", "where the mask of scored cells is"},
        "lossmask labelmask targetmask",
        ET_HOLDS_FLAG, ET_ROLE_MASK, .is_carried = false},
    [ET_FIELD_ATTENTION_MASK] = {
        {"attention_mask", "COL", "where the mask of cells that are not padding is"},
        "attentionmask attnmask",
        ET_HOLDS_FLAG, ET_ROLE_MASK, .is_carried = false},
    [ET_FIELD_MASK] = {
        {"mask", "COL", "where a mask of either kind is; see left"},
        "mask",
        ET_HOLDS_FLAG, ET_ROLE_MASK, .is_carried = false},
    [ET_FIELD_POSITION_IDS] = {
        {"position_ids", "COL", "where the input positions of packed rows are"},
        "positionids",
        ET_HOLDS_WHOLE, ET_ROLE_PLACE, .is_carried = false},
    [ET_FIELD_LABELS] = {
        {"labels", "COL", "where the target ids are, with -100 for a token that is not scored"},
        "labels",
        ET_HOLDS_WHOLE, ET_ROLE_MASK, .is_carried = false},
    [ET_FIELD_COUNT] = {
        {"count", "COL", "where a count is that shows the values to be means, which are refused"},
        "count counts n ntokens numtokens tokencount nsamples numsamples ndocs numdocs ndocuments numdocuments",
        ET_HOLDS_WHOLE, ET_ROLE_DETAIL, .is_carried = false},
    [ET_FIELD_KL] = {
        {"kl", "COL", "where each token's KL divergence from a reference model is, in nats"},
        "kl kld kldiv kldivergence",
        ET_HOLDS_REAL, ET_ROLE_DETAIL, .is_carried = true},
    [ET_FIELD_AGREE] = {
        {"agree", "COL", "where it is said whether the likeliest token is the reference model's"},
        "agree agreement sametop top1agree",
        ET_HOLDS_REAL, ET_ROLE_DETAIL, .is_carried = true},
    [ET_FIELD_ENTROPY] = {
        {"entropy", "COL", "where the entropy of each prediction is, in nats"},
        "entropy entropies tokenentropy",
        ET_HOLDS_REAL, ET_ROLE_DETAIL, .is_carried = true},
    [ET_FIELD_CORRECT] = {
        {"correct", "COL", "where it is said whether the likeliest token is the text's"},
        "correct iscorrect top1correct",
        ET_HOLDS_REAL, ET_ROLE_DETAIL, .is_carried = true},
    /* Whichever column that option names; see scores/measure.h. */
    [ET_FIELD_ANY_MEASURE] = {{"--measure", NULL, NULL}, "", ET_HOLDS_REAL, ET_ROLE_DETAIL, .is_carried = true},
    [ET_FIELD_SPELLING] = {
        {"spelling", "COL", "where the tokens' text is, if token holds their ids"},
        "spelling",
        ET_HOLDS_TEXT, ET_ROLE_DETAIL, .is_carried = true},
    /* The token as its column spells it, where that holds text. */
    [ET_FIELD_TOKEN_TEXT] = {{NULL, NULL, NULL}, "", ET_HOLDS_TEXT, ET_ROLE_DETAIL, .is_carried = true},
};
// clang-format on

unsigned et_field_extents(et_field field)
{
    if (et_fields[field].is_per_list)
        return ET_PER_LIST;
    unsigned per_cell = ET_PER_CELL | ET_PER_CELL_AND_ONE;
    return et_fields[field].type == ET_HOLDS_NAME ? per_cell | ET_PER_LIST | ET_PER_FILE : per_cell;
}

/* Labels that are not one for each token are a document's class. */
bool et_is_dispensable(et_field field)
{
    return et_fields[field].role == ET_ROLE_DETAIL || field == ET_FIELD_LABELS;
}

et_field_set et_carried_fields(void)
{
    et_field_set fields = 0;
    for (et_field field = 0; field < ET_FIELDS; field++)
        if (et_fields[field].is_carried)
            fields |= ET_FIELD_BIT(field);
    return fields;
}

et_field_set et_fields_in_role(et_field_role role)
{
    et_field_set fields = 0;
    for (et_field field = 0; field < ET_FIELDS; field++)
        if (et_fields[field].role == role)
            fields |= ET_FIELD_BIT(field);
    return fields;
}
