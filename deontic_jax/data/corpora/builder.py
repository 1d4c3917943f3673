"""The TFDS builder of every corpus. It needs no TensorFlow and contacts no cloud storage."""

import contextlib
import shutil
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow_datasets as tfds
from tensorflow_datasets.proto import tf_example_pb2

from deontic_jax.data.corpora.corpus import VERSION, Corpus, Record
from deontic_jax.data.digests import DIGESTS, damaged_in, seal
from deontic_jax.data.drafts import drafted
from deontic_jax.errors import InputError

_FEATURES: dict[Any, Any] = {
    str: tfds.features.Text(),
    bool: tfds.features.Scalar(np.bool_),
    int: tfds.features.Scalar(np.int64),
    int | None: tfds.features.Scalar(np.int64, optional=True),
    list[str]: tfds.features.Sequence(tfds.features.Text()),
}


class _OfflineInfo(tfds.core.DatasetInfo):
    def initialize_from_bucket(self) -> None:
        """TFDS would look every new dataset up in its bucket, despite `try_download_gcs`."""


class CorpusBuilder(tfds.core.GeneratorBasedBuilder):
    """One split of a corpus, so that the files of the others need not exist."""

    VERSION = tfds.core.Version(VERSION)

    def __init__(self, corpus: Corpus, split: str, files: Sequence[Path], data_dir: Path) -> None:
        self._corpus, self._split, self._files = corpus, split, files
        self.name = corpus.name.replace("/", "_")
        super().__init__(data_dir=data_dir, file_format="array_record")

    def records(self) -> list[Record]:
        """The prepared split as plain Python values, in file order."""
        # TFDS's own decoding goes through NumPy, which is several times slower and gives bytes.
        raw = tfds.decode.DeserializeMethod.RAW_BYTES
        source = self.as_data_source(self._split, deserialize_method=raw)
        encoded = source.__getitems__(list(range(len(source))))  # One read, not one a row.
        return [_record(example, self._corpus.fields) for example in encoded]

    def _info(self) -> tfds.core.DatasetInfo:
        features = {name: _FEATURES[kind] for name, kind in self._corpus.fields.items()}
        return _OfflineInfo(
            builder=self,
            description=f"{self._corpus.description} ({self._corpus.credit})",
            license=self._corpus.licence,
            features=tfds.features.FeaturesDict(features),
            disable_shuffling=True,
        )

    def _split_generators(self, dl_manager: Any) -> dict[str, Iterator[tuple[int, Record]]]:
        return {self._split: self._generate_examples()}

    def _generate_examples(self) -> Iterator[tuple[int, Record]]:
        index = None
        for index, record in enumerate(self._corpus.read(self._files, self._split)):
            yield index, record
        if index is None:
            raise InputError(
                f"{self._files[0]} has nothing for the {self._split} split of "
                f"{self._corpus.name}. Check that it is the whole release."
            )

    def _log_download_bytes(self) -> None:
        """TFDS would print to standard output, which is for results."""

    def _log_download_done(self) -> None:
        """Likewise."""


def prepare(corpus: Corpus, split: str) -> CorpusBuilder:
    """The builder of a split, prepared from the present content of its files."""
    files = corpus.fetch(split)
    folder = corpus.prepared_dir(split, files)
    if folder.exists() and not _is_whole(folder):
        shutil.rmtree(folder, ignore_errors=True)
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        try:
            with drafted(folder) as draft, _no_progress_bars():
                CorpusBuilder(corpus, split, files, draft).download_and_prepare(
                    download_config=tfds.download.DownloadConfig(try_download_gcs=False)
                )
                seal(draft)
        except OSError:
            if not folder.exists():  # Otherwise another process has just prepared the same.
                raise
    return CorpusBuilder(corpus, split, files, folder)


def _is_whole(folder: Path) -> bool:
    try:
        return (folder / DIGESTS).is_file() and damaged_in(folder) is None
    except InputError:  # The list of digests itself.
        return False


@contextlib.contextmanager
def _no_progress_bars() -> Iterator[None]:
    were_shown = tfds.core.utils.tqdm_utils._active
    tfds.display_progress_bar(False)
    try:
        yield
    finally:
        tfds.display_progress_bar(were_shown)


def _record(example: bytes, fields: Mapping[str, Any]) -> Record:
    features = tf_example_pb2.Example.FromString(example).features.feature
    return {name: _plain(features[name], kind) for name, kind in fields.items()}


def _plain(feature: Any, kind: Any) -> Any:
    """The value of a `tf.train.Feature` message, which holds a list even for a scalar."""
    if kind is str:
        return feature.bytes_list.value[0].decode()
    if kind == list[str]:
        return [text.decode() for text in feature.bytes_list.value]
    number = next(iter(feature.int64_list.value), None)
    return bool(number) if kind is bool else number
