/*
 * CVE-2024-38475. A rule whose output opened with a capture could name a file outside the document
 * root. Sites have paths such as /etc/designs and /home, so only well-known targets count.
 */
#include "ap_honeyfarm.h"

#include <string.h>

int honeyfarm_cve_2024_38475(request_rec *r)
{
    static const char *const bait[] = {
        "/etc/group", "/etc/hostname", "/etc/hosts", "/etc/issue", "/etc/os-release", "/etc/passwd", "/etc/shadow",
        "/proc/version", "/var/www/.env",
    };
    for (size_t i = 0; i < sizeof bait / sizeof *bait; i++) {
        struct honeyfarm_attack attack = {
            .cve = "CVE-2024-38475", .act = honeyfarm_send_file, .facts = bait[i], .facts_size = strlen(bait[i]) + 1};
        if (strcmp(r->filename, bait[i]) == 0)
            return honeyfarm_meet(r, &attack);
    }
    return DECLINED;
}
