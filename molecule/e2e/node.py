"""One machine of the lab, as root over SSH. Whatever changes it is a context manager that undoes the change."""

import base64
import contextlib
import itertools
import json
import os
import shlex
import subprocess
import time
from functools import cached_property

import testinfra
import yaml
from waiting import until

AGENT = "honeyfarm-agent"
CONF = "/etc/honeyfarm/conf.d"
EVENTS = "/var/log/honeyfarm/events.jsonl"
# Each server's program, unit and folder of logs have this one name.
PROGRAMS = {"nginx": "nginx", "apache": "apache2", "lighttpd": "lighttpd"}
# Workers follow a change of banner within a second.
BANNER_DELAY = 1.1
CENSUS = """
agent=$(systemctl show --value -p MainPID honeyfarm-agent)
echo descriptors $(ls /proc/$agent/fd | wc -l)
echo mounts $(cat /proc/1/mountinfo /proc/$agent/mountinfo | wc -l)
echo cgroups $(find /sys/fs/cgroup -type d -path '*decoy*' | wc -l)
echo "pid namespaces" $(ps -e -o pidns= | sort -u | wc -l)
others='^(ssh|session-|user@|cron|apt|php|systemd-|logrotate)|honeyfarm-spare'
echo processes $(ps -e -o unit=,userns=,comm= | grep -cvE "$others")
"""

serial = itertools.count()


class Node:
    def __init__(self, name, variables, server, sockets):
        self.name = name
        self.address = variables["honeyfarm_address"]
        self.server = server
        self.program = PROGRAMS.get(server)
        self.ssh_options = [
            *shlex.split(variables["ansible_ssh_common_args"]),
            *("-i", variables["ansible_ssh_private_key_file"]),
            *("-o", "BatchMode=yes", "-o", "ControlMaster=auto", "-o", "ControlPersist=60"),
            *("-o", f"ControlPath={sockets}/{self.address}"),
        ]
        self.ssh = ["ssh", *self.ssh_options, f"root@{self.address}"]

    def __repr__(self):
        return self.name

    @cached_property
    def host(self):
        """The node for testinfra's modules."""
        return testinfra.get_host(f"ssh://root@{self.address}", ssh_extra_args=shlex.join(self.ssh_options))

    def disconnect(self):
        subprocess.run([*self.ssh, "-O", "exit"], capture_output=True)

    def call(self, command, *words, stdin=b"", timeout=120):
        """Run a shell command, with each word quoted and appended."""
        line = " ".join([command, *(shlex.quote(str(word)) for word in words)])
        data = stdin.encode() if isinstance(stdin, str) else stdin
        return subprocess.run([*self.ssh, line], input=data, capture_output=True, timeout=timeout)

    def run_bytes(self, command, *words, **options):
        result = self.call(command, *words, **options)
        assert result.returncode == 0, f"{self}: {result.args[-1][:300]} failed: {result.stdout[-999:]} {result.stderr}"
        return result.stdout

    def run(self, command, *words, **options):
        """Return the output of a command that must succeed."""
        return self.run_bytes(command, *words, **options).decode(errors="surrogateescape")

    def run_script(self, path, argument, **options):
        """Run one of our Python programs here. It reads and writes JSON."""
        return json.loads(self.run("python3 -c", path.read_text(), stdin=json.dumps(argument), **options))

    @contextlib.contextmanager
    def running(self, command, *words):
        """Keep a command running, and yield its Popen. The command must end when its input does."""
        line = " ".join([command, *(shlex.quote(str(word)) for word in words)])
        with subprocess.Popen([*self.ssh, line], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
            yield process

    def lines_with(self, text, path):
        result = self.call("grep -ahsF --", text, path)
        assert not result.stderr, result.stderr
        return [line.decode(errors="surrogateescape") for line in result.stdout.split(b"\n")[:-1]]

    @contextlib.contextmanager
    def file(self, path, content, mode="644"):
        """Put a file in place by renaming, and afterwards bring back the one that was there, if any."""
        folder, name = map(shlex.quote, os.path.split(path))
        saved = f".saved-{os.getpid()}-{next(serial)}"
        self.run(
            f"mkdir -p {folder} && cd {folder} && {{ ! test -e {name} || ln {name} {saved}; }}"
            f" && install -m {mode} /dev/stdin {saved}.new && mv {saved}.new {name}",
            stdin=content,
        )
        try:
            yield path
        finally:
            self.run(f"cd {folder} && if test -e {saved}; then mv {saved} {name}; else rm -f {name}; fi")

    @contextlib.contextmanager
    def folder(self):
        """A new folder that every user and every unit can read."""
        path = self.run("folder=$(mktemp -d /opt/test-XXXXXX) && chmod 755 $folder && echo $folder").strip()
        try:
            yield path
        finally:
            self.run("rm -r", path)

    def honeyfarm(self, *words):
        return json.loads(self.run("honeyfarm", *words, "--json"))

    def reload_agent(self):
        self.run("honeyfarm reload")

    def restart(self, unit):
        self.run(f"systemctl reset-failed {unit}; systemctl restart {unit}")

    @contextlib.contextmanager
    def agent_file(self, name, settings):
        with contextlib.ExitStack() as undo:
            undo.callback(self.reload_agent)
            undo.enter_context(self.file(f"{CONF}/{name}", yaml.safe_dump(settings)))
            self.reload_agent()
            yield

    def settings(self, **settings):
        """Override the agent's settings. Of two overrides, the later one wins."""
        return self.agent_file(f"test-{os.getpid()}-{next(serial):05}.yml", settings)

    @contextlib.contextmanager
    def posing(self, **settings):
        """Override settings that include banners."""
        with contextlib.ExitStack() as undo:
            undo.callback(time.sleep, BANNER_DELAY)
            undo.enter_context(self.settings(**settings))
            time.sleep(BANNER_DELAY)
            yield

    def armed(self, *cves, timeout=60, placement="local", execute_placement="remote"):
        """Override how these CVEs divert. The others stay as they are."""
        rule = {"timeout": timeout, "placement": placement, "execute_placement": execute_placement}
        return self.settings(cves={cve: dict(rule) for cve in cves})

    @contextlib.contextmanager
    def undisturbed(self):
        """Fail if any check fires on this node while the block runs."""

        def counts():
            status = self.honeyfarm("status")
            return [status[key] for key in ("diverted", "observed", "refused")]

        before = counts()
        yield
        # The agent collects refusals ten times a second.
        time.sleep(0.3)
        assert counts() == before, self.run("tail -n 3", EVENTS)

    def disarmed(self):
        return self.agent_file("honeypatch.yml", {"cves": {}})

    @contextlib.contextmanager
    def agent_out(self, how):
        """Have the agent "stopped", "killed", "hung", or "full": with no decoy to give."""
        signal = f"systemctl kill --kill-whom=main {AGENT} --signal"
        stop = f"systemctl stop {AGENT}"
        with contextlib.ExitStack() as undo:
            undo.callback(self.await_pool)
            if how == "full":
                undo.enter_context(self.settings(decoy={"pool_size": 0}))
                self.await_pool()
            elif how == "hung":
                undo.callback(self.run, f"{signal} CONT")
                self.run(f"{signal} STOP")
            else:
                undo.callback(self.restart, AGENT)
                self.run({"stopped": stop, "killed": f"{signal} KILL; {stop}"}[how])
            yield

    def await_pool(self):
        """Wait until as many decoys are warm as the settings ask for, and return the pool's figures."""

        def full():
            pool = self.honeyfarm("status")["pool"]
            assert pool["idle"] == pool["target"], f"{self}: {pool}"
            return pool

        return until(full, "the pool", timeout=60)

    def await_decoy_hosts(self):
        """Wait until this web node has reached each of its decoy hosts, and given it the server's code."""

        def ready():
            hosts = self.honeyfarm("status")["decoy_hosts"]
            assert all(host["up"] and host["primed"] for host in hosts), f"{self}: {hosts}"
            return hosts

        until(ready, "the decoy hosts")

    def recorded(self, event, kind=None):
        """The bytes of an event's session: those that came "in", went "out", or both."""
        timeline = self.honeyfarm("show", event["event"]["id"])["timeline"]
        return b"".join(base64.b64decode(entry.get("data", "")) for entry in timeline if kind in (None, entry["kind"]))

    def events(self, text, action=None):
        """The events in which text is a whole value: a source address, or a session's id."""
        events = [json.loads(line) for line in self.lines_with(f'"{text}"', EVENTS) if line.endswith("}")]
        return [event for event in events if action in (None, event["event"]["action"])]

    def access_log(self, source):
        return self.lines_with(f"{source} - ", f"/var/log/{self.program}/access.log")

    def megabytes(self, unit, field="RssAnon"):
        """A figure of /proc/PID/status, for a unit's main process and its children of the same name."""
        main = f"$(systemctl show --value -pMainPID {unit})"
        children = f"$(pgrep --exact --parent {main} {self.program})" if unit == self.program else ""
        lines = self.run(f"for pid in {main} {children}; do grep ^{field}: /proc/$pid/status; done").splitlines()
        return sum(int(line.split()[1]) for line in lines) * 1024 / 1e6

    def census(self):
        found = {name: int(number) for name, number in (row.rsplit(" ", 1) for row in self.run(CENSUS).splitlines())}
        assert min(found.values()) > 0, found
        return found

    def await_no_growth(self, was):
        # Warm connections, the monitor's and a waiting CRIU come and go. A leak of one thing per session is far more.
        slack = {"descriptors": 10, "processes": 2}

        def check():
            now = self.census()
            assert [name for name in now if now[name] > was[name] + slack.get(name, 0)] == [], (self, was, now)
            return True

        until(check, "the clearing up")

    def spares(self):
        """The ids of the clones that wait for an attack, and of their makers."""
        return set(map(int, self.call("pgrep --exact --runstates R,S,D honeyfarm-spare").stdout.split()))

    def end_spares(self):
        """The next attack's clone is then a fork of the worker as it is now."""
        until(lambda: self.call("pkill --exact --runstates R,S,D honeyfarm-spare").returncode, "the spares to end")

    def server_processes(self, confined):
        """The ids of the servers' processes inside decoys, or else of those outside."""
        rows = [row.split() for row in self.run("ps -e -o pid=,userns=,state=,comm=").splitlines()]
        own = rows[0][1]
        return {
            int(pid)
            for pid, namespace, state, *name in rows
            if name and name[0] in PROGRAMS.values() and state != "Z" and (namespace != own) == confined
        }
