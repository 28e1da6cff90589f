"""Causal models that are alike but for their position method, as a test of the ALiBi paper's claims."""
