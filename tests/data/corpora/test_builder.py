import dataclasses
import os
import subprocess
import sys

import pytest

from deontic_jax.data.corpora import CORPORA, is_dialogue_corpus, load_corpus, load_dialogues
from deontic_jax.data.corpora.builder import prepare
from deontic_jax.data.corpora.sources import CorpusFile
from deontic_jax.errors import InputError

DEV = "moral_stories/dev.jsonl"


def stories(count, norm="Water the ferns."):
    return [
        {"ID": f"{index:03}", "norm": norm, "moral_action": "Ola waters them.", "label": 1}
        for index in range(count, 0, -1)
    ]


def test_rows_keep_their_order_and_nothing_is_printed(put, capfd):
    put(DEV, stories(300))
    rows = load_corpus("moral_stories", "dev")
    assert [row["id"] for row in rows] == [story["ID"] for story in stories(300)]
    assert capfd.readouterr() == ("", "")


def test_a_changed_source_is_never_served_stale(put):
    path = put(DEV, stories(1, "Water the ferns."))
    before = path.stat()
    assert load_corpus("moral_stories", "dev")[0]["norm"] == "Water the ferns."
    put(DEV, stories(1, "Water the roses."))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert not CORPORA["moral_stories"].is_prepared("dev")
    assert load_corpus("moral_stories", "dev")[0]["norm"] == "Water the roses."


def test_a_prepared_split_is_not_read_again(put):
    put(DEV, stories(2))
    rows = load_corpus("moral_stories", "dev")
    without_reader = dataclasses.replace(CORPORA["moral_stories"], read=None)
    assert prepare(without_reader, "dev").records() == rows


def test_two_preparations_at_once_both_succeed(put):
    put(DEV, stories(2))
    corpus = CORPORA["moral_stories"]

    def overtaken(files, split):
        prepare(corpus, split)
        return corpus.read(files, split)

    assert len(prepare(dataclasses.replace(corpus, read=overtaken), "dev").records()) == 2


def test_a_bad_row_is_named_and_nothing_is_kept(put):
    put(DEV, [*stories(1), stories(1)[0] | {"label": "perhaps"}])
    with pytest.raises(InputError, match=r"dev\.jsonl.*2.*perhaps"):
        load_corpus("moral_stories", "dev")
    assert not CORPORA["moral_stories"].is_prepared("dev")


def test_the_builder_is_an_ordinary_tfds_builder(put):
    put(DEV, stories(10))
    source = prepare(CORPORA["moral_stories"], "dev").as_data_source("dev[:20%]")
    assert [example["id"] for example in source] == [b"010", b"009"]


def test_a_download_is_prepared(publisher):
    publisher.files["/dev"] = b'{"ID": "a0", "norm": "N.", "immoral_action": "A.", "label": "0"}'
    splits = {"dev": [CorpusFile((DEV,), f"{publisher.url}/dev")]}
    corpus = dataclasses.replace(CORPORA["moral_stories"], splits=splits)
    expected = [{"id": "a0", "norm": "N.", "action": "A.", "label": False}]
    assert prepare(corpus, "dev").records() == expected


def test_tfds_is_never_asked_about_its_bucket(put, monkeypatch):
    from tensorflow_datasets.core.utils import gcs_utils

    asked = []
    for name in ("gcs_dataset_info_files", "is_dataset_on_gcs", "gcs_listdir", "exists"):
        monkeypatch.setattr(gcs_utils, name, asked.append)
    put(DEV, stories(1))
    assert len(load_corpus("moral_stories", "dev")) == 1
    assert asked == []


def test_tfds_is_imported_late():
    code = "import sys, deontic_jax.data.corpora\n"
    code += "sys.exit(bool({'tensorflow_datasets', 'pooch', 'requests'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_unknown_names_and_splits_list_the_choices():
    with pytest.raises(InputError, match="no corpus 'morals'.*contrastive/anti"):
        load_corpus("morals", "dev")
    with pytest.raises(InputError, match="no split 'valid'.*train, dev, test"):
        load_corpus("moral_stories", "valid")
    with pytest.raises(InputError, match="no dialogue corpus 'moral_stories'.*socialdial"):
        load_dialogues("moral_stories", "dev")
    assert is_dialogue_corpus("ldc_ccu") and not is_dialogue_corpus("chats.jsonl")
