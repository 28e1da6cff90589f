#include "commands.h"

#include <string.h>

#define OPTION(name, argument, help) (&(const option_help){name, argument, help})
#define ANY SIZE_MAX

static const option_help common[] = {
    [OPTION_FORMAT] =
        {"format", "text|markdown|csv|json|latex|html|svg|pdf|png|junit",
         "The form of the output. The default follows the extension of the output file, and is "
         "otherwise text. Only gate has junit. pdf and png need -o, and the program rsvg-convert."},
    [OPTION_TABLE] = {"table", "NAME",
                      "Give only this table or, for svg, pdf and png, this figure. Without it they and csv "
                      "give the first."},
    [OPTION_OUTPUT] =
        {"output", "PATH",
         "Write here instead of standard output. An old file stays until the new one is whole."},
    [OPTION_THREADS] = {"threads", "N",
                        "The default is one a processor, up to 8. Results do not depend on the number."},
    [OPTION_CONFIDENCE] = {"confidence", "LEVEL", "The level of every interval. The default is 95%."},
    [OPTION_HELP] = {"help", NULL, "Describe the command."},
};

static const option_help bins = {
    "bins", "log2|WIDTH|EDGES",
    "The bins of context: log2 (1, 2, 3-4, 5-8..., the default), one width, or edges such as 8,64,512."};

static const option_help horizon = {
    "horizon", "K",
    "Context up to K counts as early, and beyond K as long range. The default is the smaller of the "
    "baseline's largest context and any known training length."};

static const option_help per = {
    "per", "token|byte",
    "With byte, give bits per byte in place of nats a token. Runs whose tokenizers differ always get that."};

static const option_help measure = {
    "measure", "kl|agree|entropy|correct|COLUMN",
    "Show this in place of the loss, with its 99th percentile: the KL divergence from a reference model, how "
    "often the likeliest token is the reference's, the entropy, how often the likeliest token is the text's, "
    "or any numeric column, dataset or JSON path."};

static const option_help axis = {"axis", "log|linear",
                                 "The scale of the figures' axis of context or window. The default is log."};

static const option_help range = {
    "range", "LOW,HIGH",
    "The part of that axis to draw, such as 512,4096 or 512, to the end. Tables keep every row."};

static const option_help y_range = {"y-range", "LOW,HIGH", "The same for the axis of loss or perplexity."};

static const option_help show = {
    "show", "N",
    "Quote the N passages that gain most from far context and the N that lose most, up to 500, each with the "
    "earlier place where the same phrase stood. Without this, no output holds any of the scored text."};

static const command commands[] = {
    {
        .name = "run",
        .operands = "MODEL... --text DATA -o FOLDER",
        .summary = "Score models at several windows, and write their report",
        .description = "Plans the fewest passes, keeps the dumps, and goes on from them when given again. It "
                       "needs the Python package. earlytok run --help lists its options.",
        .example = "earlytok run gpt2 --text books/ --windows 256,1024 -o out",
        .program = "earlytok-run",
    },
    {
        .name = "score",
        .operands = "MODEL DATA... --window L -o RUN.h5",
        .summary = "Write a model's loss on each token as a dump",
        .description = "It needs the Python package. earlytok score --help lists its options.",
        .example = "earlytok score gpt2 books/ --window 1024 -o run.h5",
        .program = "earlytok-score",
    },
    {
        .name = "ppl",
        .operands = "DUMP...",
        .least = 1,
        .most = ANY,
        .reads_dumps = true,
        .summary = "Perplexity, with its interval",
        .description =
            "Token-weighted perplexity of each dump, with the protocol that gave it. Adds bits per "
            "byte where bytes are known, and a row for each group where there are groups.",
        .example = "earlytok ppl base.h5 cand.h5",
        .analysis = et_ppl,
    },
    {
        .name = "curve",
        .operands = "DUMP...",
        .least = 1,
        .most = ANY,
        .reads_dumps = true,
        .summary = "Loss by how much context each token had",
        .description =
            "Loss in bins of context for each dump, with each bin's share of the tokens and of the "
            "excess loss. Only long documents reach late bins, so the loss is also given with the "
            "effect of the documents removed.",
        .example = "earlytok curve base.h5 cand.h5 --bins 8,32,64 -o curve.csv",
        .options = {&bins, &per, &measure, &axis, &range, &y_range},
        .analysis = et_curve,
    },
    {
        .name = "windows",
        .operands = "DUMP...",
        .least = 1,
        .most = ANY,
        .reads_dumps = true,
        .summary = "Sliding-window against nonoverlapping perplexity",
        .description = "Both perplexities for each model, at each dump's window and at each smaller power of "
                       "two that its scores hold. The gap between them is the early-token curse.",
        .example = "earlytok windows cand.h5 cand_sliding.h5 --format markdown",
        .options = {&per, &axis, &range, &y_range},
        .analysis = et_windows,
    },
    {
        .name = "compare",
        .operands = "BASELINE CANDIDATE [MORE...]",
        .least = 2,
        .most = ANY,
        .reads_dumps = true,
        .summary = "Split a gain into a better model, early-token avoidance and long-range use",
        .description =
            "Pairs the tokens that both runs scored and splits the candidate's gain by cause. MORE "
            "dumps supply the same models' losses at other contexts. A term that they leave "
            "unmeasured is estimated where it can be, and the output names the run that would "
            "measure it.",
        .example = "earlytok compare base.h5 cand.h5 cand_sliding.h5",
        .options = {&horizon, &bins, &per, &axis, &range, &y_range},
        .analysis = et_compare,
    },
    {
        .name = "report",
        .operands = "DUMP...",
        .least = 1,
        .most = ANY,
        .reads_dumps = true,
        .summary = "Every analysis that the dumps allow, with figures",
        .description =
            "With -o FOLDER, writes report.md, report.html, report.json, a CSV file for each table "
            "and an SVG file for each figure; --format then prints the report as well. With -o "
            "and a file name such as page.html, writes that one file. Without -o, prints it.",
        .example = "earlytok report base.h5 cand.h5 cand_sliding.h5 -o report",
        .options = {&horizon, &bins, &show,
                    OPTION("pair", "auto|first",
                           "With first, the first two runs are the baseline and the candidate, even in a "
                           "series of checkpoints."),
                    &axis, &range,
                    OPTION("figures", "pdf|png|pdf,png",
                           "With -o FOLDER, write each figure in these formats too. They need the program "
                           "rsvg-convert.")},
        .analysis = et_report,
        .run = run_report,
    },
    {
        .name = "gate",
        .operands = "[BASELINE] CANDIDATE... [EXTRA...]",
        .least = 1,
        .most = ANY,
        .reads_dumps = true,
        .summary = "Pass or fail candidates, as a step in a pipeline",
        .description =
            "A check passes when its whole interval is inside the limit and fails when it is wholly "
            "outside. Otherwise it lacks evidence. The exit status is 0 if all pass, 1 if any "
            "fails, and otherwise 3. Give at least one check. The first of several dumps is the baseline, "
            "and every candidate is judged. The checks of KL and agreement can also judge one dump alone. "
            "The checks of the split also take extra runs and samples, which are known by their scores and "
            "protocol. Across tokenizers, and with --per byte, every limit on loss applies to bits per byte.",
        .example = "earlytok gate base.h5 quantised.h5 --max-increase 2% --max-bin-increase 5%",
        .options =
            {
                OPTION("max-increase", "PERCENT", "The most that perplexity may rise overall."),
                OPTION("max-bin-increase", "PERCENT",
                       "The most that perplexity may rise in any bin of context."),
                OPTION(
                    "max-decrease", "PERCENT",
                    "The most that perplexity may fall. A suspicious gain is often a leak of future tokens."),
                OPTION("max-kl", "NATS",
                       "The largest mean KL divergence from the reference model, overall and in each bin of "
                       "context. The candidate needs the field kl."),
                OPTION("max-bin-kl", "NATS", "Another limit for the bins."),
                OPTION("min-agreement", "PERCENT",
                       "The least share of tokens at which the likeliest token is the reference model's, "
                       "overall and in each bin. The candidate needs the field agree."),
                OPTION("min-bin-agreement", "PERCENT", "Another limit for the bins."),
                OPTION("min-long-range", "NATS", "The least gain from context beyond the horizon."),
                OPTION("max-early-share", "PERCENT",
                       "The largest share of the gain that may be early-token avoidance."),
                &horizon,
                &bins,
                &per,
            },
        .analysis = et_gate,
    },
    {
        .name = "reach",
        .operands = "DUMP...",
        .least = 1,
        .most = ANY,
        .reads_dumps = true,
        .summary = "How far back context still helps, and where a model breaks",
        .description =
            "Loss against context on fixed tokens, the effective context and what each doubling is "
            "worth, where the dumps score tokens at several contexts. From any dump: the in-context "
            "score, a fitted power law and the break point.",
        .example = "earlytok reach cand.h5 cand_sliding.h5",
        .options = {&axis, &range},
        .analysis = et_reach,
    },
    {
        .name = "tokens",
        .operands = "[BASELINE] CANDIDATE [MORE...]",
        .least = 1,
        .most = ANY,
        .reads_dumps = true,
        .summary = "Which tokens the long-range gain comes from",
        .description = "Quantiles of the gain per token, and the split by kind of token, by group and by "
                       "document. The subsets add up to the whole. Two further dumps with model=evaluator, "
                       "one long and one short, add LongPPL.",
        .example = "earlytok tokens base.h5 cand.h5 cand_sliding.h5",
        .options =
            {
                &horizon,
                &show,
                OPTION("alpha", "NATS",
                       "For LongPPL: a key token's loss falls by more than this with long context. The "
                       "default is 2."),
                OPTION("beta", "NATS",
                       "For LongPPL: a key token's log-probability with long context is above this. The "
                       "default is -2."),
            },
        .analysis = et_tokens,
    },
    {
        .name = "pairs",
        .operands = "BASELINE CANDIDATE [MORE...]",
        .least = 2,
        .most = ANY,
        .reads_dumps = true,
        .summary = "Export the paired tokens, for an analysis of your own",
        .description = "A row for each token that both runs score: its document, position and text, both "
                       "contexts and losses, and the losses between them in the split, where the dumps hold "
                       "those. It is CSV on standard output or if OUT ends in .csv, and otherwise HDF5.",
        .example = "earlytok pairs base.h5 cand.h5 cand_sliding.h5 -o pairs.csv",
        .options = {&horizon},
        .run = run_pairs,
    },
    {
        .name = "check",
        .operands = "DUMP...",
        .least = 1,
        .most = ANY,
        .reads_dumps = true,
        .summary = "What earlytok understood of a dump, and every finding",
        .description = "The format, the fields, the protocol seen in the scores, and the counts of scored, "
                       "masked and repeated tokens. Every command makes the same checks.",
        .example = "earlytok check losses.npy,nll,window=64",
        .analysis = et_check,
    },
    {
        .name = "convert",
        .operands = "DUMP -o OUT",
        .least = 1,
        .most = 1,
        .reads_dumps = true,
        .summary = "Rewrite a dump as native HDF5 or CSV",
        .description = "Writes every score without loss: as CSV if OUT ends in .csv, and otherwise as HDF5.",
        .example = "earlytok convert losses.npy,nll,window=64 -o losses.h5",
        .run = run_convert,
    },
    {
        .name = "plan",
        .operands = "[PILOT...]",
        .most = SIZE_MAX,
        .reads_dumps = true,
        .summary = "The runs that give a split, what each costs, and how much text they need",
        .description = "Use it before you score a model. With a pilot, which is the dumps of a few documents "
                       "as compare takes them, it also estimates how much text a wanted width needs.",
        .example = "earlytok plan --window 4096 --horizon 512 --tokens 1000000",
        .options =
            {
                OPTION("window", "L", "The candidate's window."),
                OPTION("horizon", "K", "The baseline's window, usually the training length."),
                OPTION("tokens", "N", "The length of the text."),
                OPTION("width", "NATS",
                       "The wanted width of an interval, from low to high; by default 0.01."),
            },
        .analysis = et_plan,
    },
    {
        .name = "slopes",
        .operands = "",
        .summary = "ALiBi's slopes and each head's reach",
        .description = "For each head, the distance that halves attention and the share of content-blind "
                       "attention that lies beyond the horizon.",
        .example = "earlytok slopes --heads 8 --window 3072 --horizon 512",
        .options =
            {
                OPTION("heads", "N", "The number of heads, for the slopes of the ALiBi paper."),
                OPTION("slopes", "LIST", "Slopes of your own, such as 0.5,0.25,0.125."),
                OPTION("window", "L", "The context that attention is spread over."),
                OPTION("horizon", "K", "The distance beyond which attention counts as long range."),
            },
        .analysis = et_slopes,
    },
    {
        .name = "published",
        .operands = "TABLE.csv",
        .least = 1,
        .most = 1,
        .summary = "The split from a paper's perplexities alone",
        .description =
            "For readers who have no dumps. The result has no intervals, only the uncertainty from "
            "rounding, and names any perplexity that the table lacks.",
        .example = "earlytok published alibi_wikitext103.csv --baseline sinusoidal-512 --candidate alibi-512 "
                   "--window 3072",
        .options =
            {
                OPTION("baseline", "MODEL", "The baseline, as the table names it."),
                OPTION("candidate", "MODEL", "The candidate, as the table names it."),
                OPTION("window", "L", "The window at which the candidate was evaluated."),
                OPTION("baseline-window", "L",
                       "The window at which the baseline was evaluated. The default is its training length."),
                &horizon,
            },
        .analysis = et_published,
        .run = run_published,
    },
    {
        .name = "help",
        .operands = "[COMMAND|keys|man|markdown|bash]",
        .most = 1,
        .summary = "Describe a command or the keys of a dump",
        .description =
            "man and markdown print the whole manual in that form. bash prints a completion script.",
        .example = "earlytok help keys",
        .run = run_help,
    },
};

const command *command_at(size_t index)
{
    return index < LENGTH(commands) ? &commands[index] : NULL;
}

const option_help *common_option(size_t index)
{
    return index < LENGTH(common) ? &common[index] : NULL;
}

const command *find_command(const char *name)
{
    for (size_t i = 0; i < LENGTH(commands); i++)
        if (strcmp(commands[i].name, name) == 0)
            return &commands[i];
    return NULL;
}

static bool has_own_option(const command *chosen, const char *name)
{
    for (const option_help *const *own = chosen->options; *own; own++)
        if (strcmp((*own)->name, dashed(name).text) == 0)
            return true;
    return false;
}

void visit_options(const command *chosen, option_visitor *visit, void *user)
{
    if (chosen->program)
        return;
    for (const option_help *const *own = chosen->options; *own; own++)
        visit(*own, OWN_OPTION, user);
    for (size_t i = 0; i < LENGTH(common); i++)
        visit(&common[i], COMMON_OPTION, user);
    for (size_t i = 0; chosen->reads_dumps && et_dump_key(i); i++)
        if (!has_own_option(chosen, et_dump_key(i)->name))
            visit(et_dump_key(i), KEY_OPTION, user);
}

bool may_stand_alone(const option_help *option)
{
    return option->argument && option->argument[0] == '[';
}

option_name dashed(const char *name)
{
    option_name typed = {{0}};
    for (size_t i = 0; name[i] && i + 1 < sizeof typed.text; i++)
        typed.text[i] = name[i] == '_' ? '-' : name[i];
    return typed;
}
