---
argument_specs:
  main: &main
    short_description: Arm and disarm honey-patches
    description:
      - Arming needs no rebuild and no reload of the server, and ends no session.
      - A node refuses to arm if it lacks the honey-patched package, or if an interpreter runs inside its server
        (PHP, Perl, Python, Lua, JavaScript, Ruby, Tcl or R). It can always be disarmed.
    options:
      honeypatch_cves:
        type: raw
        default: persona
        description:
          - The CVEs to arm or observe. A node takes those for its server, and all others are off. Letter case, spaces and repeats do not matter.
          - "An item is an id, or a mapping of `id` and any of `state` (`armed`, `observe` or `off`), `hosts`, `ports`, `paths`, `timeout` and `placement`."
          - The item `persona` stands for the persona's CVEs that are not opt-in, within its hosts and ports. With no persona it stands for nothing.
          - "`query('honeyfarm.deploy.cves')` lists every CVE that is not opt-in."
      honeypatch_persona:
        type: raw
        default: []
        description: The old version to pose as, or a list with at most one for each server. An item is a name, or a mapping of `name`, `hosts` and `ports`.
      honeypatch_exempt_sources:
        type: raw
        default: []
        description: Addresses or networks that get the plain patch and the true banner, and cause no event, such as your own scanner's.
      honeypatch_extra_dirs:
        type: raw
        default: []
        description: Absolute paths of your own patch folders on the controller, laid out like `patches/`. The builder needs it too.
      decoy_timeout:
        type: raw
        default: 300
        description: How long a source keeps its decoy, as seconds or as `90s`, `5m` or `1h30m`. From 1 second to 24 hours.
      decoy_placement:
        type: raw
        default: auto
        description:
          - "`auto` keeps requests that run no program on the node, and sends those that do to a decoy host."
          - "`local` keeps both on the node, so that an attacker's programs share its kernel. `remote` sends both to a decoy host."
          - With no host in `decoy_hosts`, `remote` is refused, and so is `auto` for a CVE that always runs a program.
            Where a CVE only sometimes does, those requests get the plain patch.
  preflight: *main
