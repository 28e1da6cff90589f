#include "scores/request.h"

#include "base/text.h"
#include "formats/native.h"
#include "scores/choice.h"
#include "scores/lead.h"
#include "scores/records.h"
#include "scores/sections.h"

_Static_assert((int)ET_FIELDS <= (int)ET_SLOTS && (int)ET_FIELD_NLL == (int)ET_LEAD,
               "each field has its slot");

static et_preset preset_named(const char *name)
{
    for (et_preset preset = 1; name && preset < ET_PRESETS; preset++)
        if (strcmp(name, et_preset_names[preset]) == 0)
            return preset;
    return ET_PRESET_NONE;
}

static et_name_kind classify(const void *self, const char *name)
{
    return et_classify_name(name, ((const et_opening *)self)->keys);
}

static int take_attribute(void *self, const char *key, const char *text, et_error *error)
{
    et_opening *opening = self;
    et_info *info = opening->info;
    if (et_stated_unit(key, text))
        opening->stated_unit = et_stated_unit(key, text);
    if (strcmp(key, ET_ZEROS_ATTRIBUTE) == 0)
        info->zeros_are_real = true;
    if (strcmp(key, ET_BOS_ATTRIBUTE) == 0 || strcmp(key, ET_PAD_ATTRIBUTE) == 0)
        opening->has_no_padding = true;
    if (strcmp(key, ET_PROTOCOL_ATTRIBUTE) == 0)
        info->preset = preset_named(text);
    et_take_fairseq_clue(&opening->fairseq, key, text);
    return et_metadata_set(&info->metadata, key, text, error);
}

static int judge_sections(const void *self, const et_sections *sections, et_section_kind *kind,
                          et_error *error)
{
    return et_judge_sections(sections, ((const et_opening *)self)->keys, kind, error);
}

static int choose_lead(void *self, const et_offer *offer, et_candidates columns, et_lead *lead,
                       et_error *error)
{
    /* Nothing is left to say about llama.cpp's columns, so options that are meant for other dumps pass by. */
    static const et_keys no_keys = {.overlap = -1};
    et_opening *opening = self;
    bool takes_keys = preset_named(offer->producer) != ET_PRESET_LLAMA_CPP;
    opening->chooser =
        (et_chooser){.keys = takes_keys ? opening->keys : &no_keys, .offer = offer, .columns = columns};
    if (et_choose_scores(&opening->chooser, &opening->lead, error))
        return -1;
    *lead = opening->lead;
    return et_find_scale(&opening->chooser, opening->stated_unit, &opening->info->scale, error);
}

/* The extent that a field's column is read in, or ET_ABSENT. */
static et_extent extent_of(const et_chooser *chooser, et_field field)
{
    int column = chooser->chosen[field];
    unsigned extents =
        column == ET_NO_COLUMN ? 0 : chooser->columns.at[column].extents & et_field_extents(field);
    return extents & -extents;
}

static et_layout find_layout(const et_chooser *chooser)
{
    if (chooser->offer->structure == ET_STRUCTURE_MATRIX || extent_of(chooser, ET_FIELD_START))
        return ET_LAYOUT_WINDOW;
    /* Where each cell names its document, lists are only a way of storing a table. */
    if (chooser->offer->structure == ET_STRUCTURE_TABLE || extent_of(chooser, ET_FIELD_DOC) >= ET_PER_CELL)
        return ET_LAYOUT_TABLE;
    return ET_LAYOUT_LIST;
}

static void drop_idle_fields(et_chooser *chooser, et_layout layout)
{
    const et_offer *offer = chooser->offer;
    /* Outside a window, position_ids only say where documents begin. */
    if (layout != ET_LAYOUT_WINDOW && extent_of(chooser, ET_FIELD_DOC) >= ET_PER_CELL)
        chooser->chosen[ET_FIELD_POSITION_IDS] = ET_NO_COLUMN;
    /* Ragged arrays are not padded. */
    bool is_ragged = offer->structure == ET_STRUCTURE_LISTS && !offer->is_divided && !offer->is_open_ended;
    if (is_ragged && !chooser->keys->field_given[ET_FIELD_LENGTH])
        chooser->chosen[ET_FIELD_LENGTH] = ET_NO_COLUMN;
}

static void describe_fields(const et_chooser *chooser, et_info *info)
{
    for (et_field field = 0; field < ET_FIELDS; field++) {
        info->has[field] = chooser->chosen[field] != ET_NO_COLUMN;
        if (!info->has[field])
            continue;
        const et_candidate *column = &chooser->columns.at[chooser->chosen[field]];
        et_format_into(info->source[field], ET_NAME_SIZE, "%s",
                       field == chooser->sign && !chooser->offer->is_open_ended ? column->name
                                                                                : column->path);
        info->has_token_text |= field == ET_FIELD_TOKEN && column->type == ET_STRING;
        bool is_lead = chooser->chosen[field] == chooser->chosen[chooser->sign];
        if (is_lead && et_fields[field].type == ET_HOLDS_REAL && et_fields[field].is_carried)
            info->rules.leading_measure = field;
        info->rules.has_inputs |= extent_of(chooser, field) == ET_PER_CELL_AND_ONE;
    }
}

static void describe_windows(const et_chooser *chooser, et_info *info)
{
    et_extent doc = extent_of(chooser, ET_FIELD_DOC);
    int64_t stride = chooser->keys->metadata.stride ? chooser->keys->metadata.stride : info->metadata.stride;
    info->width = (int64_t)chooser->offer->width;
    info->rules.is_packed = doc >= ET_PER_CELL || info->has[ET_FIELD_POSITION_IDS];
    info->rules.places_by_row = info->has[ET_FIELD_START] || (doc && doc < ET_PER_CELL) ||
                                chooser->offer->has_sections || (stride && stride < info->width);
}

/* Whether its tokens could show padding that nothing else marks. Labels often leave padding unmasked. */
static bool watches_pads(const et_opening *opening)
{
    const et_info *info = opening->info;
    const et_offer *offer = &opening->offer;
    if (!info->has[ET_FIELD_TOKEN])
        return false;
    if (opening->keys->has_pad)
        return opening->keys->pad != ET_NO_PAD;
    bool has_mask =
        info->has[ET_FIELD_MASK] || info->has[ET_FIELD_LOSS_MASK] || info->has[ET_FIELD_ATTENTION_MASK];
    bool has_lengths = info->has[ET_FIELD_LENGTH] && !offer->is_divided;
    bool is_never_padded = offer->pattern || offer->producer || opening->has_no_padding;
    return !has_mask && !has_lengths && !is_never_padded;
}

/* Whether the tokens are needed to give the scores their meaning, whatever the scan wants. */
static bool needs_tokens(const et_opening *opening)
{
    const et_info *info = opening->info;
    bool vouch_for_bytes =
        info->has_token_text && info->has[ET_FIELD_BYTES] && et_has_field(opening->wants, ET_FIELD_BYTES);
    /* Tokens tell a response's prompts apart. */
    return opening->offer.pattern || info->rules.watches_pads || vouch_for_bytes;
}

static bool is_read(const et_opening *opening, et_field field)
{
    if (field == ET_FIELD_LENGTH)
        return !opening->offer.is_divided;
    if (field == opening->info->rules.leading_measure)
        return false;
    if (field == ET_FIELD_TOKEN &&
        (needs_tokens(opening) || et_has_field(opening->wants, ET_FIELD_TOKEN_TEXT)))
        return true;
    return et_fields[field].role != ET_ROLE_DETAIL || et_has_field(opening->wants, field);
}

static et_use use_of(const et_info *info, et_field field)
{
    if (field == ET_FIELD_DOC)
        return ET_USE_AS_ID;
    bool is_text = field == ET_FIELD_TOKEN ? info->has_token_text : et_fields[field].type == ET_HOLDS_TEXT;
    if (et_fields[field].type == ET_HOLDS_NAME || is_text)
        return ET_USE_AS_IT_IS;
    return et_fields[field].type == ET_HOLDS_REAL ? ET_USE_AS_REAL : ET_USE_AS_WHOLE;
}

static void fill_slots(const et_opening *opening, et_choice *choice)
{
    const et_chooser *chooser = &opening->chooser;
    const et_info *info = opening->info;
    for (size_t slot = 0; slot < ET_SLOTS; slot++)
        choice->slots[slot] = (et_slot){.column = ET_NO_COLUMN};
    choice->slots[ET_LEAD] = (et_slot){opening->lead.column, ET_PER_CELL, .use = ET_USE_AS_REAL};
    choice->needs_whole_lists = info->rules.is_packed;
    choice->hides_cells = false;
    for (et_field field = ET_FIELD_DOC; field < ET_FIELDS; field++) {
        bool is_mask = et_fields[field].role == ET_ROLE_MASK;
        choice->hides_cells |= info->has[field] && is_mask;
        if (!info->has[field] || !is_read(opening, field))
            continue;
        /* A record may leave out its mask when it hides nothing, but a section may have lost it. */
        bool is_optional = is_mask ? opening->offer.is_open_ended
                                   : et_is_dispensable(field) && !opening->keys->field_given[field];
        choice->slots[field] = (et_slot){chooser->chosen[field], et_field_extents(field), use_of(info, field),
                                         is_optional, .counts_lists = field == ET_FIELD_BYTES};
    }
    for (size_t slot = 0; opening->offer.pattern && slot < ET_SLOTS; slot++)
        choice->slots[slot].extents &= ~ET_PER_CELL_AND_ONE;
    if (info->layout == ET_LAYOUT_WINDOW && !info->rules.is_packed)
        choice->slots[ET_FIELD_DOC].extents &= ET_PER_FILE | ET_PER_LIST;
}

static int choose_rest(void *self, const et_offer *offer, et_candidates columns, et_choice *choice,
                       et_error *error)
{
    et_opening *opening = self;
    et_chooser *chooser = &opening->chooser;
    et_info *info = opening->info;
    chooser->offer = offer;
    chooser->columns = columns;
    if (et_choose_other_fields(chooser, &opening->lead, error))
        return -1;
    info->layout = find_layout(chooser);
    drop_idle_fields(chooser, info->layout);
    describe_fields(chooser, info);
    if (info->layout == ET_LAYOUT_WINDOW)
        describe_windows(chooser, info);
    info->rules.watches_pads = watches_pads(opening);
    if (et_names_pad(opening->keys) && !info->rules.watches_pads) {
        et_fail(error, "pad= names a token, and the file has no tokens");
        return et_remedy(error, "name their column with token=, or save a mask");
    }
    fill_slots(opening, choice);
    return 0;
}

/* A record without a mask has every cell scored, so it cannot matter which record has the first. Any other
 * field would have changed how the earlier records were read. */
static int add_column(const void *self, const et_candidate *column, et_error *error)
{
    const et_opening *opening = self;
    const et_keys *keys = opening->keys;
    et_field field = et_usual_field(column->name);
    if (field == ET_FIELDS || et_fields[field].role == ET_ROLE_SCORE)
        return ET_LEAD;
    bool is_cell_mask = et_fields[field].role == ET_ROLE_MASK && !et_fields[field].is_per_list;
    bool is_settled = (opening->info->has[field] && !is_cell_mask) || keys->field_given[field] ||
                      (field == ET_FIELD_LABELS && et_is_left_out(keys, ET_FIELD_LOSS_MASK));
    if (is_settled || et_fields[field].is_carried || !is_read(opening, field) ||
        !et_column_fits(&opening->offer, column, field))
        return ET_LEAD;
    if (is_cell_mask)
        return (int)field;
    et_fail(error, "this record has a %s that the file's first records lack", column->name);
    return et_remedy(error, "give every record one, or ignore it with %s=none", et_field_name(field));
}

void et_start_opening(et_opening *opening, const et_keys *keys, et_field_set wants, et_info *info)
{
    static const et_apart apart[] = {[ET_ROWS_DOCUMENTS] = ET_APART_YES, [ET_ROWS_STREAM] = ET_APART_NO};
    *opening = (et_opening){.request = {.follows_links = keys->links == ET_LINKS_FOLLOW,
                                        .takes_bfloat16 = keys->dtype == ET_DTYPE_BFLOAT16,
                                        .lead_takes_truths = keys->stand_in,
                                        .lines_are_apart = apart[keys->rows],
                                        .records = &et_rules_for_records,
                                        .self = opening,
                                        .classify = classify,
                                        .take_attribute = take_attribute,
                                        .judge_sections = judge_sections,
                                        .choose_lead = choose_lead,
                                        .choose_rest = choose_rest,
                                        .add_column = add_column},
                            .keys = keys,
                            .wants = wants,
                            .info = info,
                            .fairseq = ET_NO_FAIRSEQ_CLUES};
    const char **paths = opening->request.paths;
    for (size_t slot = 0; slot < ET_SLOTS; slot++)
        paths[slot] =
            slot >= ET_FIELD_DOC && slot < ET_FIELDS && !et_is_left_out(keys, slot) ? keys->field[slot] : "";
    paths[ET_LEAD] = et_named_scores(keys);
    for (et_field field = 0; field < ET_FIELDS; field++)
        opening->request.keys[field] = et_field_name(field);
    if (keys->stand_in)
        opening->request.keys[ET_LEAD] = et_field_name(keys->stand_in);
    if (keys->field_given[ET_FIELD_LOGPROB])
        opening->request.keys[ET_LEAD] = et_field_name(ET_FIELD_LOGPROB);
}

static void describe_responses(const et_opening *opening, et_info *info)
{
    info->producer = et_producer_of(opening->offer.pattern);
    info->format = info->producer->format;
    info->is_response = true;
    info->notes_guesses = opening->offer.lacks_variant_keys;
    et_format_into(info->counted_note, sizeof info->counted_note, "%s",
                   info->notes_guesses ? et_guessed_variants_note
                                       : "requests had failed or been declined, and were left out.");
    /* Prompts without ids are paired by a hash of their tokens, unless shift= says that those differ. */
    bool needs_ids = !info->has[ET_FIELD_DOC] && !et_is_left_out(opening->keys, ET_FIELD_DOC);
    if (needs_ids && info->has[ET_FIELD_TOKEN] && !opening->keys->shift)
        info->fingerprints = info->has_token_text ? ET_FINGERPRINT_TEXT : ET_FINGERPRINT_IDS;
}

int et_finish_opening(et_opening *opening, et_error *error)
{
    const et_offer *offer = &opening->offer;
    et_info *info = opening->info;
    info->format = offer->format;
    info->row_word = offer->row_word;
    info->rows_before = offer->rows_before;
    info->note = offer->note;
    if (offer->counted_note)
        et_format_into(info->counted_note, sizeof info->counted_note, "%s", offer->counted_note);
    info->seeks_slowly = offer->seeks_slowly;
    info->cache_size = offer->cache_size;
    info->shared_size = offer->shared_size;
    info->block_size = offer->block_size;
    info->rules.rows_are_cells = offer->structure == ET_STRUCTURE_TABLE;
    info->rules.is_matrix = offer->structure == ET_STRUCTURE_MATRIX;
    info->rules.is_open_ended = offer->is_open_ended;
    info->gives_context = info->layout == ET_LAYOUT_WINDOW || info->has[ET_FIELD_CONTEXT];
    if (offer->pattern)
        describe_responses(opening, info);
    et_preset producer = preset_named(offer->producer);
    if (producer)
        info->preset = producer;
    return producer == ET_PRESET_FAIRSEQ ? et_describe_fairseq(&opening->fairseq, opening->keys, info, error)
                                         : 0;
}
