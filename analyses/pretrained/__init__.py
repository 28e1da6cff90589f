"""Study 3: the early-token curse in a pretrained model."""
