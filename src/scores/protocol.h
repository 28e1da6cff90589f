/* Windowing protocols: which context each token is scored at. */
#ifndef ET_SCORES_PROTOCOL_H
#define ET_SCORES_PROTOCOL_H

#include <earlytok/base.h>

#include <stdbool.h>

#define ET_MOST_CONTEXT INT64_C(4000000000)
#define ET_MOST_POS INT64_C(4000000000)
#define ET_WINDOW_FULL ET_MOST_CONTEXT

typedef enum et_preset {
    ET_PRESET_NONE,
    ET_PRESET_FAIRSEQ,
    ET_PRESET_HF,
    ET_PRESET_LM_EVAL,
    ET_PRESET_LLAMA_CPP,
    ET_PRESET_GPTQ,
    ET_PRESET_YARN,
    ET_PRESET_CACHE,
    ET_PRESETS
} et_preset;

/* As protocol= spells them, ending in NULL. */
extern const char *const et_preset_names[ET_PRESETS + 1];

/* The first window scores the contexts from first_least to first_most. Each later one moves on by stride and
 * scores the contexts from later_least to window; if those are fewer than stride, tokens are skipped. */
typedef struct et_protocol {
    int64_t window; /* the largest context; 0 if there is no protocol */
    int64_t stride;
    int64_t first_least, first_most, later_least;
    bool refills_last; /* a document's last window is filled backwards to its full length */
} et_protocol;

/* earlytok's own convention: each token takes the earliest window that holds it. */
et_protocol et_protocol_plain(int64_t window, int64_t stride);

/* A tool's protocol from its own numbers. window and stride are 0 and overlap is -1 where not given. */
int et_protocol_from_preset(et_preset preset, int64_t window, int64_t stride, int64_t overlap,
                            et_protocol *protocol, et_error *error);

/* Whether the tool puts a token before the text. */
bool et_preset_inserts_start(et_preset preset);

/* The first pos, at or after the one given, that is scored. */
int64_t et_protocol_next_scored(const et_protocol *protocol, int64_t pos);

/* The context at pos, or 0 if that token is not scored. The next *count tokens, this one included, are scored
 * too, each with *step more context than the last. */
int64_t et_protocol_context(const et_protocol *protocol, int64_t pos, int64_t *count, int *step);

#endif
