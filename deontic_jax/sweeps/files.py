"""Three methods of `Folder`, as functions."""

from deontic_jax.training.storage import Folder

path_in, write_text = Folder.name_of, Folder.write_text


def inside(folder: Folder, *names: str) -> Folder:
    return folder.inside(*names)
