"""Study 2: what the ALiBi paper's own WikiText-103 perplexities say about its gains."""
