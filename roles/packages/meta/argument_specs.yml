---
argument_specs:
  main: &main
    short_description: Give a node honeyfarm's packages
    description:
      - Copies the build to an apt repository on the node, installs the C(honeyfarm) command, and brings every
        installed package that the build has to the build's version. The services of those packages restart.
      - Nothing is pinned, so a security update from Debian replaces a honey-patched server until the next build.
    options:
      packages_build_dir:
        type: path
        description: Folder on the controller that C(playbooks/build.yml) filled. By default C(honeyfarm_build_dir), or the checkout's C(build).
      packages_at_once:
        type: int
        default: 1
        description: Number of nodes that upgrade packages, and so restart their servers, at the same time.
  preflight: *main
  install: *main
