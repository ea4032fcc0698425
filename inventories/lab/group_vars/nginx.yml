---
lab_server_locations:
  - {path: /cached/, proxy: "http://127.0.0.1:8080", cache: 10m}

webserver_snippets:
  nginx: |
    server {
        listen 127.0.0.1:8080;
        access_log off;
        location = /cached/ { root /var/www/html; try_files /index.html =404; }
        location / { return 404; }
    }
