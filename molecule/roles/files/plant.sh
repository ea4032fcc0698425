#!/bin/sh
set -eu

echo secret-in-file >/etc/site-password
echo 'SITE_TOKEN="secret-in-environment"' >/etc/site-environment
for unit in nginx apache2 lighttpd; do
    mkdir -p "/etc/systemd/system/$unit.service.d"
    printf '[Service]\nEnvironmentFile=/etc/site-environment\n' >"/etc/systemd/system/$unit.service.d/site.conf"
done
systemctl daemon-reload

mkdir -p /var/www/html/.git /var/www/assets /var/www/assets-private
cd /var/www
for file in html/.git/config html/.git/hook.php html/.htpasswd assets/.htpasswd assets/upload.php assets-private/key outside; do
    echo 'private text' >"$file"
done
truncate --size 64M assets/large
