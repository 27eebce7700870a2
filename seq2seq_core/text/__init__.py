"""From what people type to what a model reads, and back."""
