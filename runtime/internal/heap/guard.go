// Package heap is the agent's side of the heap guard: it turns reports of overflows into patches,
// and keeps the policy that guarded programs follow.
package heap

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"net"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"honeyfarm/internal/config"
	"honeyfarm/internal/event"
	"honeyfarm/internal/learned"
	"honeyfarm/internal/rundir"
)

const (
	// Suspects that do not overflow for this long are innocent.
	suspicion = time.Hour
	// The rest of the policy's room is the patches'.
	maxSuspects = 256
	reportWait  = 5 * time.Second
)

// lineup is the contexts whose buffers lay before one guard page.
type lineup struct{ contexts []Context }

// Guard serves one folder.
type Guard struct {
	folder string
	rules  *learned.Set
	log    func(*event.Event)

	mu        sync.Mutex
	node      string
	settings  config.HeapGuard
	reporters []string
	suspicion time.Duration
	lineups   []*lineup
	// found holds what this node has seen overflow, which needs no approval here.
	found   map[Context]bool
	symbols symbols
}

// Folder is where a node's guarded programs look.
func Folder(paths config.Paths) string { return paths.Run + "-heap" }

// Open makes the folder and its socket. Every user can reach both, so Hear checks who calls.
func Open(folder string, rules *learned.Set, log func(*event.Event)) (*Guard, *net.UnixListener, error) {
	if err := errors.Join(os.MkdirAll(folder, 0o755), os.Chmod(folder, 0o755)); err != nil {
		return nil, nil, fmt.Errorf("prepare %s: %w", folder, err)
	}
	listener, err := rundir.Listen("unixpacket", filepath.Join(folder, "reports"), 0o666, -1)
	return &Guard{folder: folder, rules: rules, log: log, suspicion: suspicion, found: map[Context]bool{}, symbols: symbols{}}, listener, err
}

// Configure puts settings in force. Root, this user and serverUser may report, beside those that they list.
func (g *Guard) Configure(settings config.HeapGuard, node, serverUser string) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.settings, g.node, g.reporters = settings, node, append([]string{serverUser}, settings.Users...)
	return g.publish()
}

// Follow keeps the policy in step with the learned rules until ctx ends.
func (g *Guard) Follow(ctx context.Context) {
	g.rules.Watch(ctx, Kind, func([]learned.Item) { g.update(func() {}) })
}

func (g *Guard) update(change func()) {
	g.mu.Lock()
	defer g.mu.Unlock()
	change()
	if err := g.publish(); err != nil {
		slog.Error("heap patches are not in force", "error", err)
	}
}

// paddings lists the patches in force here, and the suspects with no padding.
func (g *Guard) paddings() map[Context]uint32 {
	paddings := map[Context]uint32{}
	for _, lineup := range slices.Backward(g.lineups) {
		for _, context := range lineup.contexts {
			if len(paddings) < maxSuspects {
				paddings[context] = 0
			}
		}
	}
	items, now := g.rules.Items(Kind), time.Now()
	slices.SortStableFunc(items, func(a, b learned.Item) int { return cmp.Compare(precedence(b), precedence(a)) })
	for _, item := range items {
		patch, err := PatchOf(item)
		context, _ := parseContext(item.ID)
		ownFind := item.State == learned.Awaiting && (g.found[context] || item.Origin == g.node)
		if item.State == learned.Revoked {
			delete(paddings, context)
		} else if err == nil && (item.InForce(now) || ownFind) && len(paddings) < maxPatches {
			paddings[context] = min(patch.Padding, uint32(g.settings.MaxPadding))
		}
	}
	return paddings
}

// Where there are too many, pinned patches stay, and then the newest.
func precedence(item learned.Item) int64 {
	if item.State == learned.Pinned {
		return math.MaxInt64
	}
	return item.Revision
}

func (g *Guard) publish() error {
	if !g.settings.Enabled {
		return Disable(g.folder)
	}
	body := &policyBody{Enabled: 1, SamplesPerMillion: uint32(math.Round(g.settings.Sampling * 1e6)), MaxPadding: uint32(g.settings.MaxPadding)}
	body.list(g.paddings())
	return writePolicy(g.folder, body, os.O_CREATE)
}

func (g *Guard) mayReport(conn *net.UnixConn) error {
	var peer *unix.Ucred
	raw, err := conn.SyscallConn()
	if err == nil {
		raw.Control(func(fd uintptr) { peer, err = unix.GetsockoptUcred(int(fd), unix.SOL_SOCKET, unix.SO_PEERCRED) })
	}
	if peer == nil {
		return fmt.Errorf("learn who reports: %w", err)
	} else if peer.Uid == 0 || int(peer.Uid) == os.Geteuid() {
		return nil
	}
	account, err := user.LookupId(strconv.Itoa(int(peer.Uid)))
	g.mu.Lock()
	defer g.mu.Unlock()
	if err != nil || !slices.Contains(g.reporters, account.Username) {
		return fmt.Errorf("user %d may not report overflows: list it in heap_guard_users", peer.Uid)
	}
	return nil
}

// Hear takes one report from a connection to the socket.
func (g *Guard) Hear(conn *net.UnixConn) error {
	if err := g.mayReport(conn); err != nil {
		return err
	}
	return g.receive(conn)
}

func (g *Guard) receive(conn *net.UnixConn) error {
	packet := make([]byte, reportSize+1)
	conn.SetReadDeadline(time.Now().Add(reportWait))
	size, err := conn.Read(packet)
	if err != nil {
		return err
	}
	r, err := parseReport(packet[:size])
	if err != nil {
		return err
	}
	return g.diagnose(r)
}

// diagnose puts the verdict in force before it writes the event, so that one who has read that can rely on it.
func (g *Guard) diagnose(r *report) (err error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	e := event.New(event.HeapOverflow)
	e.Event.Kind = "alert"
	details := &event.Heap{
		Program: r.program, Access: r.access(), FoundBy: "guard-page", Padding: r.padding, Survived: r.survived,
		ConnectionsLost: r.connections,
	}
	if e.Honeyfarm.Heap = details; r.byCanary {
		details.FoundBy = "canary"
	}
	if r.certain {
		culprit := r.sites[0]
		details.Context, details.AllocationStack = culprit.context.String(), g.symbols.name(culprit.stack)
		err = g.convict(Patch{patchVersion, details.Context, r.program, r.access(), r.padding, details.AllocationStack, culprit.stack})
		g.rules.Hit(Kind, details.Context, "faults", 1)
	} else {
		details.Suspects = len(r.sites)
		g.suspect(r.sites)
	}
	err = errors.Join(err, g.publish())
	details.FaultStack = g.symbols.name(r.fault)
	g.log(e)
	return err
}

func (g *Guard) suspect(sites []site) {
	fresh := &lineup{}
	for _, site := range sites {
		fresh.contexts = append(fresh.contexts, site.context)
	}
	if len(sites) == 0 {
		return
	}
	g.lineups = append(g.lineups[max(0, len(g.lineups)-maxSuspects+1):], fresh)
	time.AfterFunc(g.suspicion, func() {
		g.update(func() { g.lineups = slices.DeleteFunc(g.lineups, func(l *lineup) bool { return l == fresh }) })
	})
}

// convict offers a patch unless one with as much padding is known, and clears those who were suspected with it.
func (g *Guard) convict(patch Patch) error {
	if err := patch.check(); err != nil {
		return err
	}
	context, _ := parseContext(patch.Context)
	g.lineups = slices.DeleteFunc(g.lineups, func(l *lineup) bool { return slices.Contains(l.contexts, context) })
	items := g.rules.Items(Kind)
	known := slices.IndexFunc(items, func(item learned.Item) bool { return item.ID == patch.Context })
	if known < 0 && len(items) >= maxPatches {
		return fmt.Errorf("there are %d heap patches already: wait for some to expire", len(items))
	}
	g.found[context] = true
	if known >= 0 {
		if old, err := PatchOf(items[known]); err == nil && old.Padding >= patch.Padding {
			return nil
		}
	}
	body, err := json.Marshal(patch)
	if err != nil {
		return err
	}
	item := learned.Item{Kind: Kind, ID: patch.Context, Body: body, Reason: patch.Summary(), State: learned.Active, Expires: time.Now().Add(g.settings.Lifetime.Duration).UTC()}
	if g.settings.NeedsApproval {
		item.State = learned.Awaiting
	}
	return g.rules.Offer(item)
}

// Install takes patches that were made offline as if this node had found them.
func (g *Guard) Install(patches []Patch) (err error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, patch := range patches {
		err = errors.Join(err, g.convict(patch))
	}
	return errors.Join(err, g.publish())
}
