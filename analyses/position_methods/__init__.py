"""Study 1: small causal models that are alike but for their position method."""
