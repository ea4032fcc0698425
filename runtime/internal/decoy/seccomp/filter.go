// Package seccomp holds the system call filters of a decoy's processes, and
// learns from the kernel which programs they start. It supports amd64 only.
package seccomp

import (
	"encoding/binary"
	"slices"
	"sync"

	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"
)

// A verdict is code that ends in a return on every path.
type verdict *[]bpf.Instruction

func code(instructions ...bpf.Instruction) verdict { return &instructions }

var (
	retAllow = bpf.RetConstant{Val: unix.SECCOMP_RET_ALLOW}
	retDeny  = fail(unix.EPERM)

	allow  = code(retAllow)
	deny   = code(retDeny)
	absent = code(fail(unix.ENOSYS))
	notify = code(bpf.RetConstant{Val: unix.SECCOMP_RET_USER_NOTIF})

	cloneWithoutNamespaces = code(
		argument(0),
		bpf.JumpIf{Cond: bpf.JumpBitsSet, SkipTrue: 1, Val: unix.CLONE_NEWNS | unix.CLONE_NEWCGROUP |
			unix.CLONE_NEWUTS | unix.CLONE_NEWIPC | unix.CLONE_NEWUSER | unix.CLONE_NEWPID | unix.CLONE_NEWNET},
		retAllow, retDeny)

	// Other families and protocols load kernel modules, or ignore network namespaces as vsock does.
	ordinarySocket = code(
		argument(0),
		bpf.JumpIf{Val: unix.AF_UNIX, SkipTrue: 11},
		bpf.JumpIf{Val: unix.AF_INET, SkipTrue: 4},
		bpf.JumpIf{Val: unix.AF_INET6, SkipTrue: 3},
		bpf.JumpIf{Val: unix.AF_NETLINK, SkipFalse: 9},
		argument(2),
		bpf.JumpIf{Cond: bpf.JumpBitsSet, Val: ^uint32(unix.NETLINK_ROUTE | unix.NETLINK_SOCK_DIAG), SkipTrue: 7, SkipFalse: 6},
		argument(1),
		bpf.JumpIf{Cond: bpf.JumpBitsSet, Val: 0xf &^ (unix.SOCK_STREAM | unix.SOCK_DGRAM), SkipTrue: 5},
		argument(2),
		bpf.JumpIf{Val: 0, SkipTrue: 2},
		bpf.JumpIf{Val: unix.IPPROTO_TCP, SkipTrue: 1},
		bpf.JumpIf{Val: unix.IPPROTO_UDP, SkipFalse: 1},
		retAllow, fail(unix.EPROTONOSUPPORT))
)

func fail(errno unix.Errno) bpf.Instruction {
	return bpf.RetConstant{Val: unix.SECCOMP_RET_ERRNO | uint32(errno)}
}

// Offsets in struct seccomp_data.
const (
	offsetNumber       = 0
	offsetArchitecture = 4
	offsetArguments    = 16
)

// argument loads the low half of an argument, which is all that these calls read.
func argument(n uint32) bpf.Instruction { return bpf.LoadAbsolute{Off: offsetArguments + 8*n, Size: 4} }

// A policy has a verdict for each call up to its length. Later calls, and those of x32, do not exist.
type policy [unix.SYS_FCHMODAT2 + 1]verdict

func (p *policy) set(v verdict, calls ...int) {
	for _, call := range calls {
		p[call] = v
	}
}

func (p *policy) setRange(v verdict, first, last int) {
	for call := first; call <= last; call++ {
		p[call] = v
	}
}

// common closes what reaches into other processes, namespaces or little-used parts of the kernel.
func common() *policy {
	var p policy
	p.setRange(allow, 0, unix.SYS_RSEQ)
	p.setRange(absent, unix.SYS_RSEQ+1, len(p)-1) // among them io_uring, clone3, pidfd_getfd and the new mount calls
	p.set(allow, unix.SYS_CLOSE_RANGE)
	p.set(cloneWithoutNamespaces, unix.SYS_CLONE)
	p.set(deny, unix.SYS_PTRACE, unix.SYS_SYSLOG, unix.SYS_UNSHARE, unix.SYS_VMSPLICE, unix.SYS_PERF_EVENT_OPEN,
		unix.SYS_BPF, unix.SYS_USERFAULTFD, unix.SYS_MODIFY_LDT, unix.SYS_PIVOT_ROOT, unix.SYS_CHROOT)
	// sync and syncfs would make the host's disks work.
	p.setRange(deny, unix.SYS_SYNC, unix.SYS_REBOOT)
	p.setRange(deny, unix.SYS_SETHOSTNAME, unix.SYS_SECURITY)
	p.setRange(deny, unix.SYS_MQ_OPEN, unix.SYS_KEXEC_LOAD)
	p.setRange(deny, unix.SYS_ADD_KEY, unix.SYS_KEYCTL)
	p.setRange(deny, unix.SYS_FANOTIFY_INIT, unix.SYS_FANOTIFY_MARK)
	p.setRange(deny, unix.SYS_NAME_TO_HANDLE_AT, unix.SYS_SYNCFS)
	p.set(deny, unix.SYS_SETNS)
	p.setRange(deny, unix.SYS_PROCESS_VM_READV, unix.SYS_FINIT_MODULE)
	p.setRange(deny, unix.SYS_IO_SETUP, unix.SYS_IO_CANCEL) // its quota is the whole host's
	return &p
}

// Answering returns the filter for a clone that runs no program: it can neither exec nor make a socket.
var Answering = sync.OnceValue(func() []byte {
	p := common()
	p.set(deny, unix.SYS_EXECVE, unix.SYS_EXECVEAT, unix.SYS_SOCKET, unix.SYS_SOCKETPAIR, unix.SYS_CONNECT)
	return p.assemble()
})

// Executing returns the filter for a clone that runs programs: each exec waits for a Listener.
var Executing = sync.OnceValue(func() []byte {
	p := common()
	p.set(notify, unix.SYS_EXECVE, unix.SYS_EXECVEAT)
	p.set(ordinarySocket, unix.SYS_SOCKET, unix.SYS_SOCKETPAIR)
	return p.assemble()
})

// A run is the calls from first up to the next run, which share a verdict.
type run struct {
	first   uint32
	verdict verdict
}

// assemble returns the program as an array of struct sock_filter.
func (p *policy) assemble() []byte {
	var runs []run
	for call, v := range append(p[:], absent) {
		if call == 0 || v != runs[len(runs)-1].verdict {
			runs = append(runs, run{uint32(call), v})
		}
	}
	program, err := bpf.Assemble(append([]bpf.Instruction{
		bpf.LoadAbsolute{Off: offsetArchitecture, Size: 4},
		bpf.JumpIf{Val: unix.AUDIT_ARCH_X86_64, SkipTrue: 1},
		fail(unix.ENOSYS),
		bpf.LoadAbsolute{Off: offsetNumber, Size: 4},
	}, search(runs)...))
	if err != nil {
		panic(err) // the program is a constant
	}
	raw, err := binary.Append(nil, binary.LittleEndian, program)
	if err != nil {
		panic(err)
	}
	return raw
}

// search finds a call's run by bisection. The kernel runs a new filter once for
// every call number, so its depth is what installing it costs.
func search(runs []run) []bpf.Instruction {
	if len(runs) == 1 {
		return *runs[0].verdict
	}
	half := len(runs) / 2
	low, high := search(runs[:half]), search(runs[half:])
	branch := bpf.JumpIf{Cond: bpf.JumpGreaterOrEqual, Val: runs[half].first, SkipTrue: uint8(len(low))}
	return slices.Concat([]bpf.Instruction{branch}, low, high)
}
