---
# What the catalogue's probes need. Anyone who reaches the lab can write to /dav/.
lab_server_locations:
  - {path: /app/, proxy: "http://127.0.0.1:8080"}
  - {path: /dav/, alias: /var/www/dav/}

lab_site_snippets:
  apache: |
    <Directory /var/www/dav/>
        Dav On
        DirectoryIndex disabled
    </Directory>
    ProxyPass /bait/slow http://127.0.0.1:8080/stall timeout=1
    RewriteRule "^/search/(.*)" "http://127.0.0.1:8080/app/?q=$1" [P]
    RewriteRule "^/pages(/.*)" "$1" [L]

webserver_apache_modules: [dav, dav_fs]
webserver_snippets:
  apache: |
    Listen 127.0.0.1:8080
    <VirtualHost 127.0.0.1:8080>
        CustomLog /dev/null joined
        DocumentRoot /nonexistent
        Alias /app/ /var/www/html/
        ScriptAlias /stall /var/www/cgi-bin/stall
        <LocationMatch "^/(app/(index\.html)?|stall)$">
            Require all granted
        </LocationMatch>
    </VirtualHost>
