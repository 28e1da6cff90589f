"""What calling through Python costs, and the scorer's speed against the transformers guide's method."""
