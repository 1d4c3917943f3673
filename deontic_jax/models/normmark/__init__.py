"""NormMark (Moghimifar et al. 2023): a Markov chain of norms c and latents z behind a dialogue."""
