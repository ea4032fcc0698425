package keys

import (
	"net"
	"os/user"
	"slices"
	"strconv"
	"sync"
	"time"
)

// Relay stands in for the key service on a node that has no keys. Like it, it serves root and the named users.
func Relay(listener *net.UnixListener, users []string, sign Signer) error {
	var admitted sync.Map
	admits := func(uid uint32) bool {
		if _, known := admitted.Load(uid); known || uid == 0 {
			return true
		}
		caller, err := user.LookupId(strconv.Itoa(int(uid)))
		if err != nil || !slices.Contains(users, caller.Username) {
			return false
		}
		admitted.Store(uid, true)
		return true
	}
	buffers := sync.Pool{New: func() any { return new([requestMax]byte) }}
	return serve(listener, func(conn net.Conn) {
		if uid, err := peerOf(conn.(*net.UnixConn)); err != nil || !admits(uid) {
			return
		}
		buffer := buffers.Get().(*[requestMax]byte)
		defer buffers.Put(buffer)
		conn.SetReadDeadline(time.Now().Add(patience))
		size, err := conn.Read(buffer[:])
		if err != nil {
			return
		}
		answer, err := sign(buffer[:size])
		if err != nil {
			answer = []byte{unreachable}
		}
		conn.Write(answer)
	})
}
