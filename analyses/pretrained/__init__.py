"""The early-token curse in a pretrained model."""
