"""What the studies share to turn results into a page: markdown, verdicts and figures."""
