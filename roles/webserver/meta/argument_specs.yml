---
argument_specs:
  main: &main
    short_description: Install and configure nginx, Apache or lighttpd
    description:
      - The server checks a new configuration before it replaces the old, which is kept beside it. Reloads are graceful.
        Only a new package or another Apache MPM restarts the server.
      - The access log has the combined format with the client's own address, then the host, then the id of a diversion if there was one.
      - Files named `.ht*`, `.git` directories and PHP source are never served.
    options:
      webserver_name:
        type: str
        description: "`nginx`, `apache` or `lighttpd`. By default, the one of these groups that holds the host."
      webserver_sites:
        type: list
        elements: dict
        default: []
        description:
          - The virtual hosts. The first also answers for names that no site has.
          - While this is empty, the server's configuration is left alone, and behind our balancers it must take the PROXY protocol.
            Otherwise the role writes all of it, and refuses a node that has other sites enabled.
        options:
          names: {type: raw, description: "Host names, such as `example.org` and `*.example.org`."}
          root: {type: str, description: The document root. Only a site that proxies `/` can do without.}
          php: {type: bool, description: Run the `.php` files under the root with PHP-FPM.}
          fallback:
            type: str
            description: The path that answers for files that do not exist, such as `/index.php`. On lighttpd it answers for directories too.
          max_body_size:
            type: raw
            description: The largest request body, `16m` unless set. PHP's limits follow. Apache passes a chunked body to a backend uncounted.
          certificate: {type: str, description: "The path of a PEM chain on the node. It turns on HTTPS, with HTTP/2."}
          certificate_key: {type: str, description: "The path of its key, if that is in another file."}
          redirect_to_https: {type: bool, description: Answer plain HTTP with a redirect.}
          locations:
            type: list
            elements: dict
            description: Paths that are not served from the root. Each has one of `alias`, `cgi`, `proxy` and `rewrite`. The longest path wins.
            options:
              path: {type: str, required: true, description: "A URL path, and all below it."}
              alias: {type: str, description: A directory of static files.}
              cgi: {type: str, description: A directory of CGI scripts. They run as `www-data`; nginx uses fcgiwrap.}
              proxy: {type: str, description: "A backend, as `http://host:port`. It gets the path unchanged, and WebSockets."}
              cache:
                type: raw
                description: On nginx, how long to cache the backend's answers to requests that have no cookie or credentials.
              rewrite: {type: str, description: Another path of the site that answers for exactly this one.}
          snippets:
            type: dict
            description: Raw configuration for this site, under the keys `nginx`, `apache` and `lighttpd`.
      webserver_certificates:
        type: raw
        default: []
        description:
          - PEM files to install for root alone. Each item has the `path` on the node, and the `certificate` chain and `key` as text.
          - A key that does not match its certificate is refused. An item with only a `path` names a file that is already there.
      webserver_snippets:
        type: dict
        default: {}
        description:
          - Raw configuration for the whole server (on nginx, its `http` block), under the keys `nginx`, `apache` and `lighttpd`.
          - Snippets may hold passwords, so `--diff` does not show a configuration that has any.
      webserver_balancers:
        type: raw
        description:
          - Addresses or networks whose PROXY header is believed. By default, the `honeyfarm_address` of each host in `loadbalancers`.
            With none, the server takes clients directly.
          - From anyone else, Apache and lighttpd take only plain connections, and nginx wants the header but ignores it.
          - Requests that a balancer itself makes for the host `health.invalid` reach no site and are not logged.
      webserver_tls_terminated:
        type: bool
        description: Believe `X-Forwarded-Proto`, because the balancers end TLS. By default, true when `haproxy_mode` is `terminate`.
      webserver_http_port:
        type: int
        default: 80
        description: The node's port for HTTP.
      webserver_https_port:
        type: int
        default: 443
        description: The node's port for HTTPS.
      webserver_ipv6:
        type: bool
        default: true
        description: Also listen on IPv6. Apache does whenever the host has an IPv6 address.
      webserver_http2:
        type: bool
        default: true
        description: Offer HTTP/2. It gives away a persona that is older than the protocol.
      webserver_tls13:
        type: bool
        default: true
        description: Offer TLS 1.3 beside TLS 1.2. It gives away a persona that is older than the protocol.
      webserver_php_user:
        type: str
        default: www-app
        description: The user that runs PHP, created if need be. It cannot be `www-data`, whose processes can enter decoys.
      webserver_php_workers:
        type: int
        default: 20
        description: PHP scripts that can run at once.
      webserver_apache_mpm:
        type: str
        default: event
        description: "`event` or `prefork`. Prefork has no HTTP/2. A change restarts Apache."
      webserver_apache_workers:
        type: int
        default: 512
        description: Requests that Apache serves at once. Under prefork each is a process, which an idle connection also holds for 2 seconds.
      webserver_apache_modules:
        type: raw
        default: []
        description: Further installed modules to enable, by the names that `a2enmod` takes.
  preflight: *main
