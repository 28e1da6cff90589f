"""Whether the usual ways to extend a rotary model's context make it use more of it."""
