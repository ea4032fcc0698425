---
argument_specs:
  main: &main
    short_description: Get and renew the site's certificates over ACME
    description:
      - The controller orders each certificate once for the whole farm, and every web node serves the HTTP challenge.
        Keys are kept in C(honeyfarm_state_dir).
      - A certificate is renewed in the last third of its life, so run C(certificates.yml) daily.
    options:
      acme_certificates:
        type: list
        elements: dict
        default: []
        description: The certificates. Set this for the group `all`.
        options:
          path: {type: str, required: true, description: "Where the chain and key go, for a site's `certificate`. A file there stays until one is issued."}
          names: {type: raw, required: true, description: "Its host names, without wildcards."}
      acme_directory:
        type: str
        default: https://acme-v02.api.letsencrypt.org/directory
        description: The authority. For a private one, name its root in the controller's `SSL_CERT_FILE`.
      acme_terms_agreed:
        type: bool
        default: false
        description: That you accept the authority's terms. Nothing is ordered without.
      acme_email:
        type: str
        default: ""
        description: A contact for the account.
      acme_challenge_dir:
        type: str
        default: /var/lib/honeyfarm-acme
        description: With a configuration of your own, the folder that it serves as `/.well-known/acme-challenge/`.
  preflight: *main
