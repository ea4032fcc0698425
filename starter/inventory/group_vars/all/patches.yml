---
# Folders of your own honey-patches, by absolute path. "make packages" reads this file too.
honeypatch_extra_dirs: []
