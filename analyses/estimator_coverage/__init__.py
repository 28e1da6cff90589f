"""How often the two-dump estimator's intervals hold the measured split, on GPT-2."""
