---
argument_specs:
  main:
    short_description: Build honeyfarm's Debian packages and the decoys' programs
    description:
      - Runs against one throwaway Debian 13 host, where it installs compilers. The controller needs Go and sqop.
      - Only what is not in the cache is built. The key is the content of the inputs and Debian's source version.
    options:
      package_build_source_dir:
        type: path
        description: Folder on the controller with C(patches), C(runtime) and C(packaging). By default, this collection.
      package_build_dir:
        type: path
        description: Folder on the controller for the results. By default C(honeyfarm_build_dir), or C(build) beside the sources.
      package_build_cache_dir:
        type: path
        description: Folder on the controller that keeps results between checkouts. By default C(~/.cache/honeyfarm/packages).
      package_build_signing_key:
        type: path
        description: The OpenPGP key that signs the repository, made on first use. By default C(repository.key) in C(honeyfarm_state_dir).
      package_build_leave_out:
        type: raw
        default: []
        description: CVEs whose patches no longer fit Debian's source. The servers are built without them, and refuse to arm them.
