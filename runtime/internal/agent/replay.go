package agent

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"honeyfarm/internal/decoy"
	"honeyfarm/internal/learning"
	"honeyfarm/internal/session"
	"honeyfarm/internal/signature"
	"honeyfarm/internal/understudy"
	"honeyfarm/internal/wire"
)

const (
	// replayWait is how long a clone may take over a replay, on a node that may be very busy.
	replayWait = 5 * time.Second
	// replayGrace lets a replay end before it is moved under the decoy's limits, which takes longer than most do.
	replayGrace = 50 * time.Millisecond
)

func (a *Agent) newLearner() *learning.Learner {
	return learning.New(learning.Node{
		Rules: a.learned, Folder: filepath.Join(filepath.Dir(a.paths.Sessions), "signatures"), Compiler: signature.CompilerProgram,
		SetFilter: a.run.SetFilter, Emit: a.log.Add, Report: report,
		OpenStage: func(ctx context.Context, program string, door understudy.Door) (learning.Stage, error) {
			server, err := understudy.Start(ctx, program, a.serverGID, door)
			return &stage{server: server, pool: a.pool}, err
		},
	})
}

// stage replays requests in clones of an understudy, inside a decoy that no attacker has been in.
type stage struct {
	server *understudy.Server
	pool   Pool
	decoy  session.Decoy
}

func (s *stage) takeDecoy(ctx context.Context) (err error) {
	for deadline := time.Now().Add(replayWait); s.decoy == nil; time.Sleep(10 * time.Millisecond) {
		s.decoy, err = s.pool.Take()
		if !errors.Is(err, decoy.ErrEmpty) || ctx.Err() != nil || time.Now().After(deadline) {
			break
		}
	}
	return err
}

func (s *stage) Replay(ctx context.Context, request signature.Request) (*learning.Fault, error) {
	if err := s.takeDecoy(ctx); err != nil {
		return nil, fmt.Errorf("take a decoy for a replay: %w", err)
	}
	clone, err := s.server.Clone(ctx)
	if err != nil {
		return nil, err
	}
	defer clone.Close()
	deadline, into := time.Now().Add(replayWait), s.decoy
	resident, err := enter(into, clone.Conn, false, request.HTTP(), deadline)
	if err != nil {
		return nil, err
	}
	defer resident.entered.Discard()
	defer time.AfterFunc(replayGrace, func() { report("a replay was not limited", into.Settle(resident.entered.PID, nil)) }).Stop()

	resident.SetDeadline(deadline)
	io.Copy(io.Discard, resident)
	resident.UnixConn.Close()
	// A fault may come after the answer, so only the clone's end says that there was none.
	clone.SetReadDeadline(deadline)
	packet, err := clone.Receive()
	if packet.Discard(); errors.Is(err, io.EOF) || errors.Is(err, unix.ECONNRESET) {
		return nil, nil
	} else if err != nil || packet.Kind != wire.Fault {
		return nil, fmt.Errorf("a replay did not end: %w", err)
	}
	fault := learning.FaultOf(packet.Message)
	return &fault, nil
}

func (s *stage) Clear() {
	if s.decoy != nil {
		_, err := s.decoy.Destroy("")
		report("a replay's decoy was not cleanly destroyed", err)
	}
	s.decoy = nil
}

func (s *stage) Close() {
	s.server.Close()
	s.Clear()
}
