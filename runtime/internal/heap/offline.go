package heap

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"honeyfarm/internal/config"
	"honeyfarm/internal/event"
	"honeyfarm/internal/learned"
)

// Library is the allocator, as its package installs it.
const Library = "/usr/lib/x86_64-linux-gnu/honeyfarm/libhoneyfarm-heap.so"

const (
	maxRuns   = 12
	maxAnswer = 64 << 20
	// A server that has said nothing for this long has answered.
	answerWait = time.Second
)

// Trial is a program and an input that makes it overflow.
type Trial struct {
	Library string
	Command []string
	Request []byte
	// Port is where the command listens on 127.0.0.1. With 0, the request is its standard input.
	Port    uint16
	Timeout time.Duration
	// Output gets what the command prints.
	Output io.Writer
}

// Learn runs the trial with a guard page after every buffer, until its patches let it run with no new overflow.
func (t Trial) Learn(ctx context.Context) ([]Patch, error) {
	if _, err := os.Stat(t.Library); err != nil {
		return nil, fmt.Errorf("install libhoneyfarm0, or name the heap guard with --library: %w", err)
	}
	folder, err := os.MkdirTemp("", "honeyfarm-heap-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(folder)
	rules, err := learned.Open(filepath.Join(folder, "learned"), "")
	if err != nil {
		return nil, err
	}
	defer rules.Flush()
	var overflows []*event.Heap
	guard, listener, err := Open(folder, rules, func(e *event.Event) { overflows = append(overflows, e.Honeyfarm.Heap) })
	if err != nil {
		return nil, err
	}
	defer listener.Close()
	settings := config.DefaultHeapGuard()
	settings.Enabled, settings.Sampling = true, 1
	if err := guard.Configure(settings, "", ""); err != nil {
		return nil, err
	}

	for range maxRuns {
		overflows = nil
		if err := t.run(ctx, folder); err != nil {
			return nil, err
		}
		if err := guard.receiveWaiting(listener); err != nil {
			return nil, err
		}
		if len(overflows) == 0 {
			return patchesOf(rules)
		}
		if last := overflows[len(overflows)-1]; !last.Survived && last.Padding == config.MaxPadding {
			return nil, fmt.Errorf("the overflow of context %s goes past the most padding that a patch can give: the program needs a real fix", last.Context)
		}
	}
	return nil, fmt.Errorf("the program still overflows after %d runs: its calls may differ each time", maxRuns)
}

func patchesOf(rules *learned.Set) (patches []Patch, err error) {
	for _, item := range rules.Items(Kind) {
		patch, err := PatchOf(item)
		if err != nil {
			return nil, err
		}
		patches = append(patches, patch)
	}
	if len(patches) == 0 {
		return nil, errors.New("no buffer overflowed: check that the request reaches the faulty code")
	}
	return patches, nil
}

// receiveWaiting takes the reports of a program that has ended. A server's workers may run as any user.
func (g *Guard) receiveWaiting(listener *net.UnixListener) error {
	for {
		listener.SetDeadline(time.Now().Add(50 * time.Millisecond))
		conn, err := listener.AcceptUnix()
		if errors.Is(err, os.ErrDeadlineExceeded) {
			return nil
		} else if err != nil {
			return err
		}
		if err := errors.Join(g.receive(conn), conn.Close()); err != nil {
			return err
		}
	}
}

func (t Trial) address() string { return fmt.Sprintf("127.0.0.1:%d", t.Port) }

func (t Trial) run(ctx context.Context, folder string) error {
	ctx, cancel := context.WithTimeout(ctx, t.Timeout)
	defer cancel()
	command := exec.Command(t.Command[0], t.Command[1:]...)
	command.Env = append(os.Environ(), "LD_PRELOAD="+t.Library, folderVariable+"="+folder)
	command.Stdout, command.Stderr, command.WaitDelay = t.Output, t.Output, time.Second
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if t.Port == 0 {
		command.Stdin = bytes.NewReader(t.Request)
	} else if taken, err := net.Listen("tcp", t.address()); err != nil {
		return fmt.Errorf("the request must not reach a live server: give the command a port of its own: %w", err)
	} else {
		taken.Close()
	}
	if err := command.Start(); err != nil {
		return err
	}
	running, ended := context.WithCancel(context.Background())
	go func() {
		command.Wait()
		ended()
	}()
	defer func() {
		syscall.Kill(-command.Process.Pid, syscall.SIGKILL)
		<-running.Done()
	}()
	if t.Port != 0 {
		return t.send(ctx, running)
	}
	select {
	case <-running.Done():
		return nil
	case <-ctx.Done():
		return fmt.Errorf("the command did not end: give a server's --port, or raise --timeout: %w", ctx.Err())
	}
}

func (t Trial) send(ctx, running context.Context) error {
	conn, err := net.Dial("tcp", t.address())
	for ; err != nil; conn, err = net.Dial("tcp", t.address()) {
		select {
		case <-running.Done():
			return fmt.Errorf("the command ended before it listened on %s: it must stay in the foreground", t.address())
		case <-ctx.Done():
			return fmt.Errorf("the command did not listen on %s: check --port, or raise --timeout: %w", t.address(), ctx.Err())
		case <-time.After(20 * time.Millisecond):
		}
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	// A server that overflows may drop the connection at any point.
	conn.Write(t.Request)
	chunk := make([]byte, 64<<10)
	for size, total := 0, 0; err == nil && total < maxAnswer; total += size {
		if size, err = conn.Read(chunk); size > 0 {
			conn.SetReadDeadline(time.Now().Add(answerWait))
		}
	}
	if ctx.Err() != nil {
		return fmt.Errorf("the server did not answer: check that the request is whole, or raise --timeout: %w", ctx.Err())
	}
	conn.Close()
	// Canaries are checked when the connection's buffers are freed.
	time.Sleep(200 * time.Millisecond)
	return nil
}
