// Package criu dumps a traveller on a web node and restores it on a decoy host. Images stay in memory.
//
// CRIU processes are started ahead of need, since loading one takes a good part of a dump's time.
package criu

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"github.com/checkpoint-restore/go-criu/v8/rpc"
	"golang.org/x/sys/unix"

	"honeyfarm/internal/wire"
)

const (
	// respawnDelay keeps the start of the next CRIU process out of the diversion that used the last.
	respawnDelay = 50 * time.Millisecond
	logName      = "criu.log"
	// The descriptors that a worker is started with.
	rpcFD, namespaceFD, inheritedFD = 3, 4, 5
)

// worker is a `criu swrk` process that waits for its one request.
// go-criu's own client can neither start one in another namespace nor give up on it.
type worker struct {
	process *os.Process
	rpc     *net.UnixConn
	exited  chan struct{}
}

// startWorker starts CRIU in a namespace of this kind, through the programs in wrap.
func startWorker(kind string, namespace *os.File, wrap []string, inherited ...*os.File) (*worker, error) {
	near, far, err := wire.Pair(unix.SOCK_SEQPACKET)
	if err != nil {
		return nil, err
	}
	defer far.Close()
	args := append([]string{fmt.Sprintf("--%s=/proc/self/fd/%d", kind, namespaceFD)}, wrap...)
	command := exec.Command("nsenter", append(args, "criu", "swrk", fmt.Sprint(rpcFD))...)
	command.Env = []string{"PATH=/usr/sbin:/usr/bin"}
	command.ExtraFiles = append([]*os.File{far, namespace}, inherited...)
	exited, err := startGroup(command)
	if err != nil {
		near.Close()
		return nil, fmt.Errorf("start CRIU: %w", err)
	}
	return &worker{process: command.Process, rpc: near, exited: exited}, nil
}

// startGroup starts a command whose helpers end with it: those of a killed CRIU would sleep for ever.
// A restored traveller is not among them, since it has a session of its own.
func startGroup(command *exec.Cmd) (exited chan struct{}, err error) {
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := command.Start(); err != nil {
		return nil, err
	}
	exited = make(chan struct{})
	go func() {
		defer close(exited)
		// Until the leader is reaped, no other group can get its number.
		for unix.Waitid(unix.P_PID, command.Process.Pid, new(unix.Siginfo), unix.WEXITED|unix.WNOWAIT, nil) == unix.EINTR {
		}
		unix.Kill(-command.Process.Pid, unix.SIGKILL)
		command.Wait()
	}()
	return exited, nil
}

func (w *worker) alive() bool {
	select {
	case <-w.exited:
		return false
	default:
		return true
	}
}

func (w *worker) stop() {
	w.rpc.Close()
	w.process.Kill()
}

// call makes the worker's request, on these images.
func (w *worker) call(ctx context.Context, kind rpc.CriuReqType, images *Images, options *rpc.CriuOpts) error {
	defer context.AfterFunc(ctx, w.stop)()
	options.ImagesDirFd, options.LogFile, options.LogLevel = new(int32(images.dir.Fd())), new(logName), new(int32(1))
	options.ManageCgroups, options.ManageCgroupsMode = new(true), new(rpc.CriuCgMode_IGNORE)
	request, err := (&rpc.CriuReq{Type: &kind, Opts: options}).MarshalVT()
	if err != nil {
		return err
	}
	var response rpc.CriuResp
	buffer := make([]byte, 8<<10)
	size := 0
	if _, err = w.rpc.Write(request); err == nil {
		size, err = w.rpc.Read(buffer)
	}
	if err == nil {
		err = response.UnmarshalVT(buffer[:size])
	}
	if err == nil && response.GetSuccess() {
		return nil
	}
	if errno := response.GetCrErrno(); errno != 0 {
		err = syscall.Errno(errno)
	}
	log, _ := images.root.ReadFile(logName)
	return errors.Join(fmt.Errorf("CRIU's %s failed: %.2000s", strings.ToLower(kind.String()), log), context.Cause(ctx), err)
}

// Check reports whether CRIU works here. Its first run after a boot probes the kernel for a good
// while and keeps the result, so this also spares the first attack that wait.
func Check(ctx context.Context) error {
	if output, err := exec.CommandContext(ctx, "criu", "check").CombinedOutput(); err != nil {
		return fmt.Errorf("`criu check` failed: %w: %.1000s", err, output)
	}
	return nil
}
