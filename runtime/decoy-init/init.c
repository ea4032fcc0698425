/*
 * The first process of a decoy: it poses as an init system with a few idle
 * daemons, reaps orphans, and ends the decoy when its owner goes away.
 *
 * Standard input is a Unix socket to the owner. One byte written to it means
 * "ready", and the owner closing it means "end". An attacker can read this
 * program, so none of its strings may say what it is for.
 */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <linux/capability.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

extern char **environ;

static const struct daemon {
	const char *name;
	const char *command;
	uid_t uid;
} daemons[] = {
	{"systemd-journal", "/usr/lib/systemd/systemd-journald", 0},
	{"cron", "/usr/sbin/cron -f", 0},
	{"sshd", "sshd: /usr/sbin/sshd -D [listener] 0 of 10-100 startups", 0},
	{"php-fpm8.4", "php-fpm: master process (/etc/php/8.4/fpm/php-fpm.conf)", 0},
	{"php-fpm8.4", "php-fpm: pool www", 33},
};

/* The memory of the arguments and the environment, which the kernel shows as the command line. */
static char *title;
static size_t title_size;

static void must(int ok, const char *step)
{
	if (!ok) {
		perror(step);
		_exit(EXIT_FAILURE);
	}
}

static void claim_title(char **argv)
{
	char *last = argv[0];

	for (char **entry = environ; *entry; entry++)
		last = *entry;
	title = argv[0];
	title_size = (size_t)(last - title) + strlen(last) + 1;
	clearenv();
}

/* Take on a name and a user, and give up every capability for good. */
static void become(const char *name, const char *command, uid_t uid)
{
	struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
	struct __user_cap_data_struct none[2] = {0};

	memset(title, 0, title_size);
	snprintf(title, title_size, "%s", command);
	must(prctl(PR_SET_NAME, name) == 0, "prctl");
	must(setgroups(0, NULL) == 0 && setgid(uid) == 0 && setuid(uid) == 0, "setuid");
	must(syscall(SYS_capset, &header, none) == 0, "capset");
	must(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 && prctl(PR_SET_DUMPABLE, 0) == 0, "prctl");
}

/* Leave a gap in the process ids, as a system that has done some work has. */
static void skip_pids(int last)
{
	int fd = open("/proc/sys/kernel/ns_last_pid", O_WRONLY);

	must(fd >= 0 && dprintf(fd, "%d", last) > 0, "ns_last_pid");
	close(fd);
}

static void start(const struct daemon *daemon)
{
	int ready[2];
	char byte;

	must(pipe(ready) == 0, "pipe");
	pid_t pid = fork();
	must(pid >= 0, "fork");
	if (pid == 0) {
		setsid();
		become(daemon->name, daemon->command, daemon->uid);
		must(write(ready[1], "", 1) == 1, "write");
		close_range(0, ~0U, 0);
		for (;;)
			pause();
	}
	/* Nobody may enter while a child still holds capabilities. */
	close(ready[1]);
	must(read(ready[0], &byte, 1) == 1, "read");
	close(ready[0]);
}

int main(int argc, char **argv)
{
	int pid = 200;
	char byte;

	if (argc < 1 || getpid() != 1) {
		fputs("Explicit --user argument required to run as user manager.\n", stderr);
		return EXIT_FAILURE;
	}
	claim_title(argv);
	for (size_t i = 0; i < sizeof daemons / sizeof *daemons; i++) {
		pid += 1 + (int)arc4random_uniform(150);
		skip_pids(pid);
		start(&daemons[i]);
	}
	skip_pids(4000 + (int)arc4random_uniform(24000));
	become("systemd", "/sbin/init", 0);

	/* The kernel reaps the children of a process that ignores this signal. */
	signal(SIGCHLD, SIG_IGN);
	close_range(1, ~0U, 0);
	must(write(STDIN_FILENO, "", 1) == 1, "write");
	while (read(STDIN_FILENO, &byte, 1) < 0 && errno == EINTR)
		;
	return EXIT_SUCCESS;
}
