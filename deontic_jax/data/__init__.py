"""Users' files, corpora, batching and the bundled samples."""
