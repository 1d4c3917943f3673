"""What a run stores: its workdir, checkpoints and export, and how they are opened again."""
