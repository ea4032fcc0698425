package seccomp

import (
	"errors"
	"fmt"
	"os"
	"sync/atomic"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

const refusalDelay = 50 * time.Millisecond

// notification is struct seccomp_notif.
type notification struct {
	id           uint64
	pid, flags   uint32
	call         int32
	architecture uint32
	instruction  uint64
	args         [6]uint64
}

// response is struct seccomp_notif_resp.
type response struct {
	id    uint64
	value int64
	errno int32
	flags uint32
}

// A Listener receives the execs of the processes under one Executing filter.
type Listener struct {
	file   *os.File
	closed atomic.Bool
}

// Listen works on its own copy of the filter's listener descriptor.
func Listen(listener *os.File) (*Listener, error) {
	fd, err := unix.FcntlInt(listener.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil, os.NewSyscallError("dup", err)
	}
	if err := unix.SetNonblock(fd, true); err != nil {
		return nil, errors.Join(err, unix.Close(fd))
	}
	return &Listener{file: os.NewFile(uintptr(fd), "seccomp listener")}, nil
}

// Close ends Serve. From then on every exec under the filter fails.
func (l *Listener) Close() {
	l.closed.Store(true)
	l.file.Close()
}

// Serve asks permit about each exec, until the last process under the filter is gone or Close is called.
func (l *Listener) Serve(permit func(Command) bool) error {
	conn, err := l.file.SyscallConn()
	if err != nil {
		return err
	}
	var fault error
	err = conn.Read(func(fd uintptr) (done bool) {
		for fault == nil && !l.closed.Load() {
			// Receiving blocks whatever the descriptor's flags say, so ask first.
			state := []unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}
			switch _, err := unix.Poll(state, 0); {
			case err == unix.EINTR || state[0].Revents&unix.POLLERR != 0: // a signal came
			case err != nil:
				fault = os.NewSyscallError("poll", err)
			case state[0].Revents&unix.POLLIN != 0:
				fault = answer(fd, permit)
			default:
				return state[0].Revents&unix.POLLHUP != 0
			}
		}
		return true
	})
	if l.closed.Load() {
		return nil
	}
	return errors.Join(err, fault)
}

func answer(fd uintptr, permit func(Command) bool) error {
	var n notification
	err := ioctl(fd, unix.SECCOMP_IOCTL_NOTIF_RECV, unsafe.Pointer(&n))
	var command Command
	if err == nil {
		command = readCommand(n)
		// If the caller died meanwhile, its pid may be a stranger's, and so may what was read.
		err = ioctl(fd, unix.SECCOMP_IOCTL_NOTIF_ID_VALID, unsafe.Pointer(&n.id))
	}
	if err == nil {
		r := response{id: n.id, flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE}
		if !permit(command) {
			r = response{id: n.id, errno: -int32(unix.EAGAIN)}
			// A caller that only ever retries must not keep us busy.
			time.Sleep(refusalDelay)
		}
		err = ioctl(fd, unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&r))
	}
	if err != nil && err != unix.ENOENT {
		return fmt.Errorf("answer an exec: %w", err)
	}
	return nil
}

func ioctl(fd, request uintptr, arg unsafe.Pointer) error {
	for {
		switch _, _, errno := unix.Syscall(unix.SYS_IOCTL, fd, request, uintptr(arg)); errno {
		case 0:
			return nil
		case unix.EINTR:
		default:
			return errno
		}
	}
}
