---
# The builder's inventory links to this file, so that the lab arms what it was built with.
honeypatch_extra_dirs: []
