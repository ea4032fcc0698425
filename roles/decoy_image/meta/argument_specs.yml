---
argument_specs:
  main: &main
    short_description: Make the root file system of decoys
    description: The role C(decoy) runs this role.
    options:
      decoy_image_programs_dir:
        type: path
        description: Folder on the controller with the decoy's C(bash) and C(init). By default C(decoy) in C(honeyfarm_build_dir).
      decoy_image_mirrors:
        type: list
        elements: str
        default: []
        description: Debian mirrors, as URLs or C(deb) lines, for a host that cannot reach Debian's own. Used once, when the decoys' system is made.
      decoy_image_public_paths:
        type: list
        elements: str
        default: []
        description: The role C(decoy) sets this from C(decoy_public_paths).
      decoy_image_files:
        type: raw
        description: By default C(decoy_files).
  preflight: *main
