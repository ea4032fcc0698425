package keys

import (
	"crypto/tls"
	"log/slog"
	"net"
	"time"
)

// Host passes the requests of the named nodes to a key host's own service.
func Host(listener net.Listener, credentials Credentials, callers []string, sign Signer) error {
	config := credentials.config(callers...)
	return serve(listener, func(socket net.Conn) {
		conn := tls.Server(socket, config)
		conn.SetDeadline(time.Now().Add(patience))
		if err := conn.Handshake(); err != nil {
			slog.Warn("refused a caller", "address", socket.RemoteAddr(), "error", err)
			return
		}
		conn.SetDeadline(time.Time{})
		for {
			request, err := readFrame(conn)
			if err != nil {
				return
			}
			answer, err := sign(request)
			if err != nil {
				slog.Error("the key service does not answer", "error", err)
				answer = []byte{failed}
			}
			if writeFrame(conn, answer) != nil {
				return
			}
		}
	})
}
