"""How often each kind of interval holds the truth, when real documents are drawn again and again."""
