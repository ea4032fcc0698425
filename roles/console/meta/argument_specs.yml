---
argument_specs:
  main: &main
    short_description: Set up the monitor's web console
    description:
      - Run it after the role C(monitor). A change restarts the monitor, which logs everyone out and loses no event.
    options:
      console_address:
        type: str
        default: 127.0.0.1
        description: Address to listen on, or C(0.0.0.0) for all. Off loopback the console speaks only TLS.
      console_port:
        type: int
        default: 8090
        description: TCP port of the console and its API.
      console_certificate:
        type: str
        default: ""
        no_log: true
        description:
          - The text of a PEM file with a certificate chain and its key. It turns TLS on for loopback too.
          - With none, the console signs one itself where it needs one.
      console_proxy_addresses:
        type: list
        elements: str
        default: []
        description: Addresses and networks of a sign-on proxy. Whatever connects from them can name any user.
      console_proxy_user_header:
        type: str
        default: X-Forwarded-User
        description: Header in which that proxy names the user. The proxy must replace any that a client sends.
      console_proxy_admins:
        type: list
        elements: str
        default: []
        description: The proxy's users who are admins. All others are viewers.
  preflight: *main
