---
argument_specs:
  main:
    short_description: Strip a machine of its identity before it becomes an image
    description:
      - Removes keys, the machine id, logs and caches, then fails if a compiler, key or identity is left.
      - Run it last, and only on a machine that is about to be imaged. It locks SSH users out.
    options: {}
