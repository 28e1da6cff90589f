"""What is timed. A job's peers are functions of the package peers."""

from dataclasses import dataclass, replace
from pathlib import Path

from .inputs import Input
from .peers import HORIZON, WINDOW
from .scores import Run

ROOT = Path(__file__).resolve().parents[2]
DEMO = [ROOT / "data" / f"{name}.h5" for name in ("sinusoidal_w64", "alibi_w512", "alibi_w64_s8")]


@dataclass(frozen=True)
class Job:
    name: str
    title: str
    command: str  # with its options
    inputs: list[Input] | list[Path]
    peers: list[str]
    output: str = ""  # the name of a file that the job writes, and whose perplexity is the answer
    output_keys: str = ""  # for reading it as a dump
    in_python: bool = False
    lacks: str = ""  # what the peers leave out


def split_of(run: Run, form: str = "h5", horizon: int = HORIZON) -> list[Input]:
    """A baseline, a candidate at a longer window, and the run that measures the split."""
    runs = replace(run, window=horizon, model=0), run, replace(run, window=horizon, stride=horizon // 8)
    return [Input(each, form) for each in runs]


def spelled_split_of(run: Run) -> list[Input]:
    baseline, candidate, sliding = split_of(run, "tokens.h5")
    return [baseline, replace(candidate, form="spelled.h5"), sliding]


def pairs(name: str, title: str, run: Run, ending: str) -> Job:
    return Job(
        f"pairs-{name}",
        f"`pairs`, {title}",
        "pairs",
        spelled_split_of(run),
        [f"token_text.pairs_to_{name}"],
        output=f"pairs.{ending}",
        output_keys=",nll=candidate_capped_nll,context=candidate_capped_context,token=none",
        lacks="the check of which model each run is, a flush to disk",
    )


def protocols_of(run: Run) -> list[Input]:
    """One model at the horizon, at its own window, and sliding at the horizon."""
    short, *others = split_of(run)
    return [Input(replace(short.run, model=run.model)), *others]


LARGE, MEDIUM, SMALL = Run(1000, 100_000), Run(200, 100_000), Run(100, 100_000)
PACKED, RESPONSES = Run(250, 100_000), Run(2500, 2048)
STRIDE_ONE = Input(replace(LARGE, window=HORIZON, stride=1), "table.h5")
SAMPLED = [*split_of(LARGE)[:2], Input(replace(LARGE, window=HORIZON, stride=HORIZON // 8 * 9))]
CSV = ["with_polars.csv", "with_duckdb.csv"]
LISTS = ["with_polars.json_lists", "with_duckdb.json_lists"]
CURVE, MEASURED = ["one_run.curve"], ["two_runs.measured"]


def curve(name: str, title: str, source: Input, peers: list[str], lacks: str = "") -> Job:
    return Job(name, f"`curve`, {title}", "curve", [source], peers, lacks=lacks)


def ppl(name: str, title: str, source: Input, peer: str) -> Job:
    return Job(name, f"`ppl`, {title}", "ppl", [source], [peer], lacks="intervals")


def response(name: str, title: str, peer: str) -> Job:
    return curve(
        name, f"{title} responses, 5 M", Input(RESPONSES, f"{name}.jsonl"), [peer], lacks="intervals"
    )


def two_tokenizers(name: str, title: str, baseline_length: int) -> Job:
    """The baseline's tokenizer needs nine tokens for every ten of the candidate's."""
    baseline, candidate, sliding = (each.run for each in split_of(MEDIUM))
    inputs = [
        Input(replace(baseline, length=baseline_length), "coarse.h5"),
        Input(candidate, "fine.h5"),
        Input(sliding),
    ]
    title = f"`compare`, measured, two tokenizers, {title}, 20 M"
    return Job(
        name,
        title,
        "compare",
        inputs,
        ["two_tokenizers.measured"],
        lacks="the search for an unscored first token",
    )


MAIN = [
    curve("hdf5", "float32 HDF5 windows, 100 M", Input(LARGE), CURVE),
    curve("hdf5-gzip", "HDF5 with gzip and shuffle, 25 M", Input(PACKED, "gzip.h5"), CURVE),
    curve("csv", "four-column CSV, 20 M", Input(MEDIUM, "csv"), CSV),
    curve("jsonl", "JSONL lists, 20 M", Input(MEDIUM, "jsonl", ",window=2048"), LISTS),
    Job("measured", "`compare`, measured, 100 M", "compare", split_of(LARGE), MEASURED),
    Job("estimated", "`compare`, estimated, 100 M", "compare", split_of(LARGE)[:2], ["two_runs.estimated"]),
    Job("sampled", "`compare`, sampled, 100 M", "compare", SAMPLED, ["sampled.split"]),
    Job(
        "scored",
        "`compare`, sampled, as the scorer writes it, 20 M",
        "compare",
        [Input(replace(each.run, documents=200), "scored.h5") for each in SAMPLED],
        ["sampled.split"],
        lacks="the search for padding",
    ),
    Job("demo", "`compare`, small dumps of 0.2 M", "compare", DEMO, MEASURED),
]

COMMANDS = [
    Job("ppl", "`ppl`, 100 M", "ppl", [Input(LARGE)], ["one_run.ppl"]),
    Job(
        "measure",
        "`curve --measure kl`, 100 M",
        "curve --measure kl",
        [Input(LARGE, "kl.h5")],
        ["measures.curve"],
    ),
    Job("check", "`check`, 100 M", "check", [Input(LARGE)], ["one_run.check"]),
    Job(
        "windows",
        "`windows`, 20 M",
        "windows",
        split_of(MEDIUM)[2:],
        ["one_run.windows"],
        lacks="the table of strides, the estimate",
    ),
    Job(
        "gate",
        "`gate`, 100 M",
        # The peers do not merge bins, so the limit is one that even the thin bins of a small input pass.
        "gate --max-increase 2% --max-bin-increase 100000%",
        [Input(replace(LARGE, model=0)), Input(LARGE)],
        ["two_runs.gate"],
        lacks="the worst documents",
    ),
    Job(
        "reach",
        "`reach`, 20 M",
        "reach",
        split_of(MEDIUM)[2:],
        ["evidence.reach"],
        lacks="the break point, the fit's intervals",
    ),
    Job(
        "tokens",
        "`tokens`, 20 M",
        "tokens",
        split_of(MEDIUM, "tokens.h5"),
        ["evidence.tokens"],
        lacks="the split, the tails, the quantiles' intervals",
    ),
    Job(
        "passages",
        "`tokens --show 10`, 20 M",
        "tokens --show 10",
        spelled_split_of(MEDIUM),
        ["token_text.passages"],
        lacks="the same, and the subsets by class",
    ),
    pairs("hdf5", "to HDF5, 20 M", MEDIUM, "h5"),
    pairs("csv", "to CSV, 5 M", Run(50, 100_000), "csv"),
    Job(
        "report",
        "`report`, 20 M",
        "report",
        split_of(MEDIUM, "tokens.h5"),
        ["evidence.report"],
        lacks="the same as for each command",
    ),
    Job(
        "leaderboard",
        "`report`, a leaderboard of six models, 2 M",
        "report",
        [each for model in range(6) for each in protocols_of(Run(20, 100_000, model=model))],
        ["several_models.report"],
        lacks="`tokens`, the table of strides, the break point, the check of which model each run is",
    ),
    Job(
        "to-hdf5",
        "`convert`, CSV to HDF5, 20 M",
        "convert",
        [Input(MEDIUM, "csv")],
        ["with_polars.to_hdf5"],
        output="converted.h5",
        lacks="a flush to disk",
    ),
    Job(
        "to-csv",
        "`convert`, HDF5 to CSV, 20 M",
        "convert",
        [Input(MEDIUM, "table.h5")],
        ["with_polars.to_csv"],
        output="converted.csv",
        lacks="a flush to disk",
    ),
    Job("slopes", "`slopes`", "slopes --heads 16", [], ["no_dumps.slopes"]),
    Job("plan", "`plan`", f"plan --window {WINDOW} --horizon {HORIZON}", [], ["no_dumps.plan"]),
    Job(
        "published",
        "`published`",
        "published --baseline sinusoidal-512 --candidate alibi-512 --window 3072",
        [ROOT / "data" / "paper" / "alibi_wikitext103.csv"],
        ["no_dumps.published"],
        lacks="all but `total` and `model`",
    ),
    Job("python", "`earlytok.curve` in Python, 100 M", "curve", [Input(LARGE)], CURVE, in_python=True),
]

READERS = [
    curve("float16", "float16 HDF5, 100 M", Input(LARGE, "half.h5"), CURVE),
    curve(
        "npy",
        "`.npy`, 100 M",
        Input(LARGE, "npy", ",nll,rows=stream"),
        ["one_run.curve_of_stream"],
        lacks="intervals",
    ),
    curve("npz", "`.npz`, 100 M", Input(LARGE, "npz"), CURVE),
    curve("npz-deflated", "compressed `.npz`, 25 M", Input(PACKED, "deflated.npz"), CURVE),
    curve("safetensors", "safetensors, 100 M", Input(LARGE, "safetensors"), CURVE),
    curve("csv-gzip", "CSV with gzip, 10 M", Input(SMALL, "csv.gz"), CSV),
    curve("csv-zstd", "CSV with zstd, 10 M", Input(SMALL, "csv.zst"), CSV),
    curve(
        "json-rows",
        "JSONL with an object a token, 10 M",
        Input(SMALL, "rows.jsonl"),
        ["with_polars.json_rows"],
    ),
    curve(
        "parquet",
        "four-column Parquet, 20 M",
        Input(MEDIUM, "parquet"),
        ["with_polars.parquet", "with_duckdb.parquet"],
    ),
    curve(
        "parquet-lists",
        "Parquet lists, 20 M",
        Input(MEDIUM, "lists.parquet", ",window=2048"),
        ["with_polars.parquet_lists", "with_duckdb.parquet_lists"],
    ),
    response("openai", "OpenAI-style", "with_polars.openai"),
    response("vllm", "vLLM", "with_duckdb.vllm"),
    response("sglang", "SGLang", "with_duckdb.sglang"),
    response("tgi", "TGI", "with_polars.tgi"),
    ppl("numbers", "bare numbers, 20 M", Input(MEDIUM, "txt", ",nll"), "with_polars.numbers"),
    ppl("fairseq", "a fairseq log, 10 M", Input(Run(20_000, 512, 512), "fairseq.log"), "with_polars.fairseq"),
    ppl("llama", "llama.cpp logits, 0.1 M", Input(Run(2, 100_000, 512), "kld"), "one_run.ppl_of_logits"),
]

SHAPES = [
    curve(
        "short",
        "a million documents of 64 tokens",
        Input(Run(1_000_000, 64, 64)),
        ["one_run.curve_of_short_documents"],
        lacks="intervals",
    ),
    curve(
        "short-jsonl",
        "a million JSONL lists of 16",
        Input(Run(1_000_000, 16, 16), "jsonl", ",window=2048"),
        LISTS,
        lacks="intervals",
    ),
    curve(
        "billion",
        "one document of 1,000 M",
        Input(Run(1, 1_000_000_000)),
        ["one_run.curve_of_stream"],
        lacks="intervals",
    ),
    curve("wide", "contexts of a million, 100 M", Input(Run(50, 2_000_000, 1 << 20)), CURVE),
    curve("stride-1", "a stride-1 table, 100 M", STRIDE_ONE, ["one_run.curve_of_table"]),
    curve("named", "CSV with text ids, 10 M", Input(SMALL, "named.csv"), CSV),
    curve("quoted", "CSV with a quoted token column, 10 M", Input(SMALL, "quoted.csv"), CSV),
    curve("shards", "a thousand HDF5 shards, 100 M", Input(LARGE, "shards"), ["one_run.curve_of_shards"]),
    curve("shuffled", "CSV with shuffled rows, 20 M", Input(MEDIUM, "shuffled.csv"), CSV),
    Job(
        "narrow",
        "`compare`, measured, windows 64 and 512, 20 M",
        "compare",
        split_of(replace(MEDIUM, window=512), horizon=64),
        MEASURED,
    ),
    Job(
        "tokenizers-gate",
        "`gate`, two tokenizers, 20 M",
        "gate --max-increase 50% --max-bin-increase 100000%",
        [Input(Run(2000, 9000, model=0), "coarse.h5"), Input(Run(2000, 10_000), "fine.h5")],
        ["two_tokenizers.gate"],
        lacks="intervals, the worst documents",
    ),
    two_tokenizers("tokenizers", "whole documents", 90_000),
    two_tokenizers("tokenizers-cut", "documents cut at different places", MEDIUM.length),
    Job(
        "by-table",
        "`compare` with a stride-1 table, 100 M",
        "compare",
        [*split_of(LARGE)[:2], replace(STRIDE_ONE, keys=",model=candidate")],
        ["two_runs.measured_by_table"],
        lacks="`model`, `early`",
    ),
    Job(
        "csv-pair",
        "`compare`, two CSV files, 10 M",
        "compare",
        split_of(SMALL, "csv")[:2],
        ["with_polars.gain"],
        lacks="all but `total`",
    ),
    Job(
        "reordered",
        "`compare`, measured, documents in different orders, 20 M",
        "compare",
        [split_of(MEDIUM)[0], Input(MEDIUM, "reordered.h5"), split_of(MEDIUM)[2]],
        MEASURED,
    ),
    Job(
        "reordered-jsonl",
        "`compare`, JSONL lists in different orders, 10 M",
        "compare",
        [
            Input(split_of(SMALL)[0].run, "jsonl", f",window={HORIZON}"),
            Input(SMALL, "reordered.jsonl", f",window={WINDOW}"),
        ],
        ["with_polars.gain_of_lists"],
        lacks="all but `total`",
    ),
    Job(
        "shuffled-pair",
        "`compare`, two shuffled CSV files, 10 M",
        "compare",
        split_of(SMALL, "shuffled.csv")[:2],
        ["with_polars.gain"],
        lacks="all but `total`",
    ),
    Job(
        "fifty",
        "`report`, fifty runs of 2 M",
        "report",
        [Input(Run(20, 100_000, model=i)) for i in range(50)],
        ["several_models.report_of_many"],
        lacks="the break point, the check of which model each run is",
    ),
]

SECTIONS = {
    "The main jobs": MAIN,
    "Other commands": COMMANDS,
    "Other formats": READERS,
    "Other shapes": SHAPES,
}
JOBS = {job.name: job for section in SECTIONS.values() for job in section}
