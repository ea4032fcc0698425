package seccomp

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"
)

// judge runs a filter on one call. The interpreter is for packets, so its words are big-endian.
func judge(t *testing.T, filter []byte, architecture, call uint32, args ...uint32) uint32 {
	raw := make([]bpf.RawInstruction, len(filter)/8)
	if _, err := binary.Decode(filter, binary.LittleEndian, raw); err != nil {
		t.Fatal(err)
	}
	program, _ := bpf.Disassemble(raw)
	vm, err := bpf.NewVM(program)
	if err != nil {
		t.Fatal(err)
	}
	data := make([]byte, 64)
	binary.BigEndian.PutUint32(data[offsetNumber:], call)
	binary.BigEndian.PutUint32(data[offsetArchitecture:], architecture)
	for i, arg := range args {
		binary.BigEndian.PutUint32(data[offsetArguments+8*i:], arg)
	}
	result, err := vm.Run(data)
	if err != nil {
		t.Fatal(err)
	}
	return uint32(result)
}

func TestVerdicts(t *testing.T) {
	const (
		yes, ask = unix.SECCOMP_RET_ALLOW, unix.SECCOMP_RET_USER_NOTIF
		no       = unix.SECCOMP_RET_ERRNO | uint32(unix.EPERM)
		missing  = unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS)
		foreign  = unix.SECCOMP_RET_ERRNO | uint32(unix.EPROTONOSUPPORT)
	)
	for _, c := range []struct {
		calls, args          []uint32
		answering, executing uint32
	}{
		{[]uint32{unix.SYS_READ, unix.SYS_SENDFILE, unix.SYS_EPOLL_CREATE1, unix.SYS_FUTEX, unix.SYS_GETTID, unix.SYS_STATX,
			unix.SYS_GETRANDOM, unix.SYS_CLOSE_RANGE, unix.SYS_PRLIMIT64, unix.SYS_SETRLIMIT, unix.SYS_RSEQ}, nil, yes, yes},
		{[]uint32{unix.SYS_EXECVE, unix.SYS_EXECVEAT}, nil, no, ask},
		{[]uint32{unix.SYS_PTRACE, unix.SYS_PROCESS_VM_READV, unix.SYS_MOUNT, unix.SYS_SETNS, unix.SYS_UNSHARE, unix.SYS_BPF,
			unix.SYS_KEYCTL, unix.SYS_USERFAULTFD, unix.SYS_SYSLOG, unix.SYS_SYNC, unix.SYS_KCMP, unix.SYS_PERF_EVENT_OPEN,
			unix.SYS_OPEN_BY_HANDLE_AT, unix.SYS_INIT_MODULE}, nil, no, no},
		{[]uint32{unix.SYS_CLONE3, unix.SYS_IO_URING_SETUP, unix.SYS_PIDFD_GETFD, unix.SYS_FSOPEN, 600,
			0x4000_0000 | unix.SYS_READ, 1<<32 - 1}, nil, missing, missing},
		{[]uint32{unix.SYS_CLONE}, []uint32{unix.CLONE_VM | unix.CLONE_VFORK | uint32(unix.SIGCHLD)}, yes, yes},
		{[]uint32{unix.SYS_CLONE}, []uint32{unix.CLONE_NEWUSER}, no, no},
		{[]uint32{unix.SYS_SOCKET, unix.SYS_SOCKETPAIR}, []uint32{unix.AF_UNIX}, no, yes},
		{[]uint32{unix.SYS_SOCKET}, []uint32{unix.AF_INET}, no, yes},
		{[]uint32{unix.SYS_SOCKET}, []uint32{unix.AF_INET, 0, unix.IPPROTO_TCP}, no, yes},
		{[]uint32{unix.SYS_SOCKET}, []uint32{unix.AF_INET6, 0, unix.IPPROTO_UDP}, no, yes},
		{[]uint32{unix.SYS_SOCKET}, []uint32{unix.AF_NETLINK, 0, unix.NETLINK_ROUTE}, no, yes},
		{[]uint32{unix.SYS_SOCKET}, []uint32{unix.AF_NETLINK, 0, unix.NETLINK_SOCK_DIAG}, no, yes},
		{[]uint32{unix.SYS_SOCKET}, []uint32{unix.AF_INET, 0, unix.IPPROTO_SCTP}, no, foreign},
		{[]uint32{unix.SYS_SOCKET}, []uint32{unix.AF_NETLINK, 0, unix.NETLINK_NETFILTER}, no, foreign},
		{[]uint32{unix.SYS_SOCKET, unix.SYS_SOCKETPAIR}, []uint32{unix.AF_VSOCK}, no, foreign},
		// With no protocol named, these types would choose SCTP and DCCP.
		{[]uint32{unix.SYS_SOCKET}, []uint32{unix.AF_INET, unix.SOCK_SEQPACKET}, no, foreign},
		{[]uint32{unix.SYS_SOCKET}, []uint32{unix.AF_INET6, unix.SOCK_DCCP}, no, foreign},
		{[]uint32{unix.SYS_SOCKET}, []uint32{unix.AF_INET, unix.SOCK_STREAM | unix.SOCK_CLOEXEC}, no, yes},
	} {
		for _, call := range c.calls {
			answering := judge(t, Answering(), unix.AUDIT_ARCH_X86_64, call, c.args...)
			executing := judge(t, Executing(), unix.AUDIT_ARCH_X86_64, call, c.args...)
			if answering != c.answering || executing != c.executing {
				t.Errorf("call %d%v: %#x and %#x, not %#x and %#x", call, c.args, answering, executing, c.answering, c.executing)
			}
		}
	}
	if got := judge(t, Executing(), unix.AUDIT_ARCH_I386, 11); got != missing {
		t.Errorf("a 32-bit execve: %#x", got)
	}
	// A jump spans at most 255 instructions.
	if n := len(Executing()) / 8; n > 255 {
		t.Errorf("%d instructions", n)
	}
}

// image lays out an exec's arguments as a process would: the path at 1, and argv at the returned address.
func image(path string, args []string) (*bytes.Reader, uint64) {
	mem, pointers := []byte("\x00"+path+"\x00"), []uint64{}
	for _, arg := range args {
		pointers = append(pointers, uint64(len(mem)))
		mem = append(mem, arg+"\x00"...)
	}
	argv := uint64(len(mem))
	mem, _ = binary.Append(mem, binary.LittleEndian, append(pointers, 0))
	return bytes.NewReader(mem), argv
}

func TestCommandsComeBackWholeOrMarked(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		args := make([]string, random.IntN(40))
		for i := range args {
			args[i] = strings.Repeat("\xfe", random.IntN(1<<random.IntN(15)))
		}
		mem, argv := image("/bin/x", args)
		c, size := decodeCommand(mem, 1, argv), len(strings.Join(args, ""))
		if c.Path != "/bin/x" || c.Truncated == slices.Equal(c.Args, args) || c.Truncated != (size > maxArgBytes) {
			t.Fatalf("%d arguments of %d bytes came back as %d, truncated: %t", len(args), size, len(c.Args), c.Truncated)
		}
	}
}

func FuzzDecodeCommand(f *testing.F) {
	f.Add([]byte("\x00/bin/x\x00\x01\x00\x00\x00\x00\x00\x00\x00"), uint64(1), uint64(8))
	f.Add(bytes.Repeat([]byte{1, 0, 0, 0, 0, 0, 0, 0}, 2000), uint64(1<<63), uint64(8))
	f.Fuzz(func(t *testing.T, mem []byte, name, argv uint64) {
		c := decodeCommand(bytes.NewReader(mem), name, argv)
		if len(c.Path) > unix.PathMax || len(c.Args) > maxArgs || len(strings.Join(c.Args, "")) > maxArgBytes {
			t.Fatalf("out of bounds: %d arguments", len(c.Args))
		}
	})
}
