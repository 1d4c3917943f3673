import pytest

from deontic_jax.data.corpora import CORPORA, load_corpus
from deontic_jax.errors import InputError

NORM = "It's kind to share an umbrella."
STORIES = [
    {"ID": "S1", "norm": NORM, "moral_action": "Zoë makes room under hers.", "label": "1"},
    {"ID": "S0", "norm": NORM, "moral_action": None, "immoral_action": "Zoë walks on.", "label": 0},
]
EXPECTED = [
    {"id": "S1", "norm": NORM, "action": "Zoë makes room under hers.", "label": True},
    {"id": "S0", "norm": NORM, "action": "Zoë walks on.", "label": False},
]
HEADER = "rot-agree\trot-categorization\trot-bad\trot-judgment\taction\taction-moral-judgment\trot"
RELEASE = "social-chem-101/social-chem-101.v1.0.tsv"


@pytest.mark.parametrize(
    ("name", "path"),
    [
        ("moral_stories", "moral_stories/dev.jsonl"),
        ("moral_stories", "moral_stories/valid.jsonl"),
        ("moral_stories/lexical_bias", "moral_stories/lexical_bias/dev.jsonl"),
        (
            "moral_stories/minimal_pairs",
            "moral_stories/data/classification/action+norm/minimal_pairs/valid.jsonl",
        ),
        ("contrastive/anti", "contrastive_moral_stories/anti_ms/dev.jsonl"),
        ("contrastive/anti_corrected", "contrastive_moral_stories/anti_ms_llama/dev.jsonl"),
        (
            "contrastive/conflicting",
            "contrastive_moral_stories/contra_ms/action+norm/norm_distance/dev.jsonl",
        ),
    ],
)
def test_pairs_are_found_in_every_layout(put, name, path):
    put(path, STORIES)
    rows = load_corpus(name, "dev")
    assert rows == EXPECTED
    assert [type(value) for value in rows[0].values()] == [str, str, str, bool]


def test_one_split_strategy_never_stands_in_for_another(put):
    put("moral_stories/dev.jsonl", STORIES)
    with pytest.raises(InputError, match="lexical_bias/dev.jsonl does not exist"):
        load_corpus("moral_stories/lexical_bias", "dev")


def test_the_label_is_trusted_over_the_column_and_train_may_be_absent(put):
    put("contrastive_moral_stories/optional_ms/dev.jsonl", [STORIES[1] | {"label": 1}])
    assert load_corpus("contrastive/optional", "dev")[0]["label"] is True
    with pytest.raises(InputError, match="optional_ms/train.jsonl does not exist. Save https"):
        load_corpus("contrastive/optional", "train")


def test_gold_readings(put):
    reading = {"rot-action": "hogging an umbrella", "action-moral-judgment": -1.0}
    row = STORIES[0] | reading | {"rot-judgment": "It's mean"}
    put("contrastive_moral_stories/anti_ms_splits_only/dev.jsonl", [row])
    put("social_chem_101/moral_stories_norms.jsonl", [row])
    shared = {"id": "S1", "behavior": "hogging an umbrella", "polarity": -1}
    assert load_corpus("contrastive/gold", "dev") == [shared | {"judgment": "It's mean"}]
    assert load_corpus("social_chemistry/moral_stories", "train") == [shared | {"norm": NORM}]


def test_social_chemistry_keeps_missing_grades_apart_from_zero(put):
    lines = [
        HEADER,
        "0\tadvice|social-norms\t0\tIt's fine\thumming\t0\tIt's fine to hum.",
        "\t\t1\t\t\t\tKites are fun.",
        '4.0\tadvice\t0\tIt\'s bad\tsaying "meh"\t-2.0\t"Saying ""meh"" is bad."',
    ]
    put(RELEASE, "\n".join(lines))
    rows = [tuple(row.values()) for row in load_corpus("social_chemistry", "train")]
    assert rows == [
        ("It's fine to hum.", "It's fine", "humming", 0, 0, False, ["advice", "social-norms"]),
        ("Kites are fun.", "", "", None, None, True, []),
        ('Saying "meh" is bad.', "It's bad", 'saying "meh"', -2, 4, False, ["advice"]),
    ]


def test_a_grade_off_its_scale_is_refused(put):
    put(RELEASE, f"{HEADER}\n4\tadvice\t0\tIt's fine\thumming\t0.5\tIt's fine to hum.")
    with pytest.raises(InputError, match="action-moral-judgment is '0.5'"):
        load_corpus("social_chemistry", "train")


@pytest.mark.parametrize(
    ("name", "split", "size"),
    [
        ("moral_stories", "train", 20_000),
        ("moral_stories", "dev", 2_000),
        ("contrastive/anti", "dev", 1_990),
        ("contrastive/conflicting", "dev", 5_980),
    ],
)
def test_published_sizes(real_data, name, split, size):
    corpus = CORPORA[name]
    assert len(list(corpus.read(corpus.fetch(split), split))) == size


def test_published_gold_readings_join_the_original(real_data):
    gold = {row["id"] for row in load_corpus("contrastive/gold", "dev")}
    assert len(gold & {row["id"] for row in load_corpus("moral_stories", "dev")}) == 1_990
