---
argument_specs:
  main: &main
    short_description: Give a node honeyfarm's packages
    description:
      - Copies the build's signed apt repository to the node, installs the C(honeyfarm) command, and brings every
        installed package that the build has to the build's version. Nodes that serve take turns, through the role C(rollout).
      - It refuses to replace a package that is newer than the source of the build. C(--skip-tags packages) leaves the role out.
    options:
      packages_build_dir:
        type: path
        description: Folder on the controller that C(playbooks/build.yml) filled. By default C(honeyfarm_build_dir), or the checkout's C(build).
  preflight: *main
