---
lab_server_locations:
  - {path: /cached/, proxy: "http://127.0.0.1:8080", cache: 10m}

webserver_snippets:
  nginx: |
    server {
        listen 127.0.0.1:8080;
        access_log off;
        location = /cached/ {
            # This backend is armed too, so it leaves ranges to the cache in front.
            max_ranges 0;
            add_header Accept-Ranges bytes;
            root /var/www/html;
            try_files /index.html =404;
        }
        location / { return 404; }
    }
