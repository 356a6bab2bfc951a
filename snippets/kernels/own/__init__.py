"""One kernel from its first draft to its backward pass, with what `check` needs."""
