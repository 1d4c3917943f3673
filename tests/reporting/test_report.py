import base64
import csv
import json
import re
import shutil
import subprocess
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest

import deontic_jax
from deontic_jax import Table, Tagger
from deontic_jax.reporting.escaping import latex
from deontic_jax.reporting.figures import line_plot
from deontic_jax.reporting.predictions import predictions_of
from deontic_jax.sweeps.folder import Plan, PlannedPoint, store_plan
from tests.conftest import PHRASES, small_talk
from tests.runs.test_storage import bucket  # noqa: F401

ODD = "=[1] <b>α_x</b> & 50% | $a$ \\end{x} *c* \x1b[2J"
GOLD = ["请求", "<i>none</i>"]


def store(folder, points, tables):
    """Each point is (row, rate, seed, dev score or None, how many of 20 test turns are right)."""
    planned = []
    for n, (row, rate, seed, dev, right) in enumerate(points):
        config = {"task": "normmark", "training.metric": "accuracy", "rate": rate, "seed": seed}
        planned.append(PlannedPoint(f"p{n}", row, config))
        if dev is None:
            continue
        (run := folder / f"runs/p{n}").mkdir(parents=True)
        scores = {"dev": {"accuracy": dev}, "test": {"accuracy": 5 * right}}
        (run / "results.json").write_text(json.dumps(scores))
        turns = (
            {"dialogue_id": i, "text": f"<script>turn {i}", "label": GOLD[i % 2]}
            | {"predicted": GOLD[(i + (i >= right)) % 2], "probs": {"": 0.5 + i / 50}}
            for i in range(20)
        )
        (run / "predictions.jsonl").write_text("".join(json.dumps(turn) + "\n" for turn in turns))
        cut_off = '{"step": 1, "split": "train", "loss": 2}\n{"step": 2, "sp'
        (run / "metrics.jsonl").write_text(cut_off)
    store_plan(Plan("study", "chosen", tables, planned), folder)


def manifest(**changes):
    point = {"name": "p0", "row": "plain", "config": {}} | changes
    return json.dumps({"format_version": 1, "tables": [], "points": [point]})


def records(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.texts = set(), [], []
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.texts += [data.strip()] if data.strip() else []


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    from deontic_jax.cli.main import main

    folder = tmp_path_factory.mktemp("sweep")
    points = [
        *[("plain", 1, 0, 90, 20), ("plain", 1, 1, 50, 20)],  # The best single run, and on test.
        *[("plain", 2, 0, 70, 8), ("plain", 2, 1, 80, 12)],  # The best mean on dev.
        *[(ODD, 3, 0, 60, 18), (ODD, 4, 0, 99, 1), (ODD, 4, 1, None, 0)],
    ]
    paper = {"plain": {"accuracy": 47.9}, "theirs": {"accuracy": 33.6}}
    columns = {"accuracy": "Accuracy", "acuracy": "Typo"}
    store(folder, points, [Table(ODD, columns, paper, "Doe 2020", ["plain", ODD, "theirs"])])
    assert main(["report", str(folder)]) == 0
    return folder / "report"


def test_settings_are_chosen_by_their_mean_on_dev(report):
    plain, odd, theirs = (r for r in records(report / "scores.csv") if r["score"] == "accuracy")
    assert (plain["chosen"], plain["dev"], plain["seeds"]) == ('{"rate": 2}', "75.0", "2")
    assert (float(plain["mean"]), float(plain["sd"])) == pytest.approx((50, 200**0.5), abs=1e-3)
    assert (plain["paper"], plain["paper_source"]) == ("47.9", "Doe 2020")
    assert (odd["chosen"], odd["provisional"], odd["sd"]) == ('{"rate": 3}', "true", "")
    assert (theirs["mean"], theirs["paper"]) == ("", "33.6")
    (gap,) = records(report / "differences.csv")
    assert (gap["baseline"], gap["difference"], gap["clusters"]) == ("plain", "40.0", "20")
    assert 15 < float(gap["low"]) < 40 < float(gap["high"]) < 65
    assert gap["row"] == f"'{ODD}"


def test_each_seed_of_the_chosen_setting_keeps_its_scores(report, tmp_path):
    found = deontic_jax.report(report.parent, output=tmp_path)
    assert json.loads(json.dumps(found)) == found
    seeds = [seed for seed in found["seeds"] if seed["score"] == "accuracy"]
    assert [(seed["row"], seed["seed"], seed["dev"], seed["test"]) for seed in seeds] == [
        ("plain", 0, 70, 40),
        ("plain", 1, 80, 60),
        (ODD, 0, 60, 90),
    ]
    assert (found["scores"][0]["mean"], found["differences"][0]["difference"]) == (50, 40)
    assert [float(row["test"]) for row in records(tmp_path / "seeds.csv")[:2]] == [40, 60]
    assert "0 70.00 40.00 1 80.00 60.00" in " ".join(Page(tmp_path / "report.html").texts)


def test_markdown_marks_the_papers_figures_and_keeps_its_columns(report):
    text = (report / "report.md").read_text(encoding="utf-8")
    heading, _, plain, odd, theirs = (
        [cell.strip() for cell in re.split(r"(?<!\\)\|", line)[1:-1]]
        for line in text.splitlines()[4:9]
    )
    assert heading[:3] == ["Row", "Accuracy", "Accuracy (paper)"]
    assert plain == ["plain", "50.0 ± 14.1", "47.9", "n/a", "75.0 ± 7.1", "2", "rate=2"]
    assert theirs[:3] == ["theirs", "not run", "33.6"]
    assert len(odd) == len(plain)
    assert "No run has a test score named acuracy" in text
    assert "| waiting | p6 |" in text
    assert not re.search(r"\x1b|(?<!\\)<", text)


def test_the_page_is_self_contained_and_text_stays_text(report):
    page = Page(report / "report.html")
    assert not page.tags & {"script", "b", "i", "link"}
    assert {link[:5] for link in page.links if link[0] != "#"} == {"data:"}
    assert ODD.replace("\x1b", "\\x1b") in page.texts
    at = page.texts.index("gold")
    none, request = sorted(GOLD)
    assert page.texts[at + 1 : at + 9] == [none, request, none, "4", "6", request, "6", "4"]
    errors = [text for text in page.texts if text.startswith("<script>")]
    assert errors[:2] == ["<script>turn 19", "<script>turn 18"]


def test_each_set_has_its_turn_among_the_worst_errors():
    wrong = {"id": "", "action": "a", "label": "violates", "verdict": "complies"}
    sets = {"original": [0.6, 0.7], "anti": [0.97, 0.99, 0.98]}
    items = [
        wrong | {"set": name, "norm": str(p), "p_comply": p}
        for own, ps in sets.items()
        for name in (own, "conflicting")
        for p in ps
    ]
    worst = [(each.given["set"], each.severity) for each in predictions_of(items).worst(4)]
    assert worst == [("original", 0.7), ("anti", 0.99), ("original", 0.6), ("anti", 0.98)]


def test_a_sweep_in_a_bucket_is_reported_there(report, bucket, deontic):  # noqa: F811
    for file in report.parent.rglob("*.json*"):
        bucket().pipe(f"b/sweep/{file.relative_to(report.parent)}", file.read_bytes())
    assert deontic("report", "gs://b/sweep/")[0] == 0
    assert bucket().cat("b/sweep/report/report.md") == (report / "report.md").read_bytes()


def test_a_table_can_be_drawn_over_a_key_and_can_rule_a_row_out(deontic, tmp_path):
    rows, absent = ["seven", "two", "T5"], {"T5": "it reads English."}
    table = Table("T", {"accuracy": "准确率"}, {}, "", rows, "All frozen.", absent, "rate")
    store(tmp_path, [("seven", 7, 0, 90, 20), ("two", 2, 0, 10, 1)], [table])
    results = json.loads((tmp_path / "runs/p0/results.json").read_text())
    counts = {"counts": {"test": {"no_label": 3, "turns": 20}}}
    (tmp_path / "runs/p0/results.json").write_text(json.dumps(results | counts))
    assert deontic("report", tmp_path)[0] == 0

    image = next(link for link in Page(tmp_path / "report/report.html").links if link[0] != "#")
    drawn = ElementTree.fromstring(base64.b64decode(image.partition(",")[2]))
    assert {"rate", "2", "7", "准确率", "dev", "test"} <= set(drawn.itertext())
    text = (tmp_path / "report/report.md").read_text(encoding="utf-8")
    assert "| T5 | n/a |" in text
    assert "All frozen. T5 is not applicable: it reads English. seven: 3 of 20 replies" in text
    assert "xeCJK" in (tmp_path / "report/report.tex").read_text(encoding="utf-8")


def test_counted_transitions_stand_beside_the_learned_ones(deontic, tagger_run, tmp_path):
    assert deontic("report", tagger_run, "--output", tmp_path)[0] == 0
    texts = Page(tmp_path / "report.html").texts
    labels = [[turn["label"] for turn in d["turns"]] for d in small_talk(30, 0)]
    after_greeting = [own[1] for own in labels if own[1:]]
    counted = [after_greeting.count(x) / len(after_greeting) for x in sorted(PHRASES)]
    learned = Tagger(tagger_run).transitions()["greeting"].values()
    for title, shares in (("Counted in train", counted), ("Learned by the prior", learned)):
        cells = texts[texts.index(title) + 1 :]
        assert cells[:6] == ["label", "previous label", *sorted(PHRASES), "greeting"]
        assert list(map(int, cells[6:9])) == pytest.approx([100 * x for x in shares], abs=0.6)
        assert cells[17] == "(first turn)" and int(cells[18]) > 90


def test_a_turn_with_no_answer_is_a_miss_and_no_class():
    pairs = [("a", "a"), ("a", None), ("b", "b"), ("b", "a")]
    items = [{"dialogue_id": i, "label": x, "predicted": y} for i, (x, y) in enumerate(pairs)]
    counts, score = predictions_of(items).scored("macro_f1").tally
    assert score(counts.sum(0, keepdims=True)) == pytest.approx([100 * (1 / 2 + 2 / 3) / 2])


def test_plot_labels_stay_text():
    image = line_plot({"_请求": [(1, 2)], r"$\bad{": [(1, 3)]}, "<步>", "$a$")
    texts = set(ElementTree.fromstring(base64.b64decode(image.partition(",")[2])).itertext())
    assert {"_请求", r"$\bad{", "<步>", "$a$"} <= texts


def test_latex_takes_no_command_from_text(report):
    text = (report / "report.tex").read_text(encoding="utf-8")
    assert r"\& 50\% \textbar{} \$a\$ \textbackslash{}end\{x\}" in text
    assert not re.search(r"\x1b|\\end\{x|<b>", text)
    assert "^" not in latex("^^5cinput")  # TeX reads that as a backslash.


def test_a_latex_row_cannot_begin_as_an_argument_of_the_line_break_before_it(deontic, tmp_path):
    store(tmp_path, [("[1cm] a", 1, 0, 90, 20), ("* b", 2, 0, 90, 20)], [])
    assert deontic("report", tmp_path)[0] == 0
    text = (tmp_path / "report/report.tex").read_text(encoding="utf-8")
    assert "\n{[}1cm{]} a & 100.0 & " in text and "\n{*} b & 100.0 & " in text


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs TeX")
def test_the_latex_compiles(report):
    document = r"\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}"
    (report / "paper.tex").write_text(document + r"\input{report}\end{document}")
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "-draftmode", "paper"]
    done = subprocess.run(command, cwd=report, capture_output=True)
    assert done.returncode == 0, done.stdout


def test_the_baseline_can_be_named(report, deontic, tmp_path):
    code, out, _ = deontic("report", report.parent, "--baseline", ODD, "--output", tmp_path)
    assert (code, "-40.0*" in out, "\x1b" in out) == (0, True, False)
    code, _, err = deontic("report", report.parent, "--baseline", "theirs")
    assert (code, "Choose from: plain" in err) == (2, True)


def test_single_runs_share_a_row_if_only_their_seeds_differ(deontic, tagger_run, tmp_path):
    for name, changes in {"a": {}, "b": {"seed": 1}, "c": {"other": 1}}.items():
        shutil.copytree(tagger_run, tmp_path / name, ignore=shutil.ignore_patterns("checkpoints"))
        config = tmp_path / name / "config.json"
        config.write_text(json.dumps(json.loads(config.read_text()) | changes))
    assert deontic("report", *(tmp_path / name for name in "abca"))[0] == 0
    rows = {(row["row"], row["seeds"]) for row in records(tmp_path / "a/report/scores.csv")}
    assert rows == {("a, b", "2"), ("c", "1")}
    gaps = records(tmp_path / "a/report/differences.csv")
    assert [(float(gap["low"]), float(gap["high"])) for gap in gaps] == [(0, 0)] * 5


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("sweep.json", '{"format_version": 2}', "Upgrade"),
        ("sweep.json", '{"format_version": 1}', "sweep.json is damaged"),
        ("sweep.json", manifest(name="../../p0"), "not that of a folder"),
        ("sweep.json", manifest(config={}), "config is not whole"),
        ("runs/p0/results.json", "{", "results.json, which is damaged"),
        ("runs/p0/results.json", '{"dev": {"accuracy": "high"}}', "lacks its scores"),
        ("runs/p0/predictions.jsonl", '{"predicted": 1}\n', "predictions.jsonl is not as"),
        ("runs/p0/metrics.jsonl", "{}\n", "metrics.jsonl is not as"),
    ],
)
def test_a_damaged_file_is_named(deontic, tmp_path, file, content, message):
    assert "neither a sweep nor a run" in deontic("report", tmp_path)[2]
    store(tmp_path, [("plain", 1, 0, 90, 20)], [])
    (tmp_path / file).write_text(content)
    code, _, err = deontic("report", tmp_path)
    assert (code, message in err) == (2, True)
    assert not (tmp_path / "report").exists()


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("name", ["report.tex", "report.md", "scores.csv"])
def test_a_report_replaces_only_its_own_unchanged_files(deontic, tmp_path, name):
    store(tmp_path, [("plain", 1, 0, 90, 20)], [])
    (paper := tmp_path / "paper").mkdir()
    (paper / name).write_text("mine")
    code, _, err = deontic("report", tmp_path, "--output", paper)
    assert (code, name in err, contents(paper)) == (2, True, {paper / name: b"mine"})

    (paper / name).rename(paper / "main.tex")
    assert deontic("report", tmp_path, "--output", paper)[0] == 0
    shutil.rmtree(tmp_path / "runs")
    store(tmp_path, [("newer", 1, 0, 90, 20)], [])
    assert deontic("report", tmp_path, "--output", paper)[0] == 0
    assert "newer" in (paper / name).read_text() and (paper / "main.tex").read_text() == "mine"

    (paper / name).write_text("edited")
    before = contents(paper)
    code, _, err = deontic("report", tmp_path, "--output", paper)
    assert (code, "has changed" in err, contents(paper)) == (2, True, before)


def test_a_report_from_before_there_were_records_is_copied_aside(deontic, tmp_path):
    store(tmp_path, [("plain", 1, 0, 90, 20)], [])
    deontic("report", tmp_path)
    (tmp_path / "report/.deontic-report.json").unlink()
    (tmp_path / "report/report.tex").write_text("edited")
    assert deontic("report", tmp_path)[0] == 0
    assert (tmp_path / "report/earlier-1/report.tex").read_text() == "edited"
    assert "plain" in (tmp_path / "report/report.tex").read_text()


def single_runs(folder, records, tests=("test.csv", "test.csv")):
    """Two seeds, with these contents of run.json."""
    store(folder, [("plain", 1, 0, 90, 20), ("plain", 1, 1, 50, 10)], [])
    for seed, (record, test) in enumerate(zip(records, tests, strict=True)):
        config = {"task": "normmark", "training": {"metric": "accuracy"}, "data": {"test": test}}
        (folder / f"runs/p{seed}/config.json").write_text(json.dumps(config | {"seed": seed}))
        (folder / f"runs/p{seed}/run.json").write_text(json.dumps(record))
    return folder / "runs/p0", folder / "runs/p1"


@pytest.mark.parametrize("kind", ["files", "sources", "splits"])
def test_runs_on_changed_data_are_neither_averaged_nor_paired(deontic, tmp_path, kind):
    a, b = single_runs(tmp_path, [{kind: {"train": digest}} for digest in "12"])
    assert deontic("report", a, b)[0] == 0
    assert [row["mean"] for row in records(a / "report/scores.csv")] == ["100.0", "50.0"]
    (gap,) = records(a / "report/differences.csv")
    assert gap["difference"] == "" and "train" in gap["problem"]
    code, _, err = deontic("report", tmp_path)
    assert code == 2 and "cannot be averaged" in err


def test_runs_without_digests_are_told_apart_by_their_test_items(deontic, tmp_path):
    a, b = single_runs(tmp_path, [{}, {}])
    predictions = b / "predictions.jsonl"
    predictions.write_text(predictions.read_text().replace("turn 3", "another turn"))
    assert deontic("report", a, b)[0] == 0
    assert [row["seeds"] for row in records(a / "report/scores.csv")] == ["1", "1"]
    assert records(a / "report/differences.csv")[0]["difference"] == ""


def test_other_test_files_are_not_paired_even_without_predictions(deontic, tmp_path):
    a, b = single_runs(tmp_path, [{"files": {name: name}} for name in "xy"], tests="xy")
    (b / "predictions.jsonl").unlink()
    assert deontic("report", a, b)[0] == 0
    assert records(a / "report/differences.csv")[0]["problem"] == "test items differ"
