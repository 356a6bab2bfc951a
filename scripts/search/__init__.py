"""The site's search: pages cut into sections, and an index of their words."""
