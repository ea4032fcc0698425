---
# Each is under files/root at the same path.
__lab_site_files:
  - /var/www/html/index.html
  - /var/www/html/info.php
  - /var/www/html/login.php
  - /var/www/assets/site.css
  - /var/www/cgi-bin/stall
  - /var/www/private.users
  - /usr/lib/cgi-bin/status
