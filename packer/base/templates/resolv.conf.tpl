nameserver {{ config_get("user.honeyfarm.nameserver", "") }}
