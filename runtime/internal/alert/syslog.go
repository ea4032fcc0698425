package alert

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"log/syslog"
	"net"
	"net/url"
	"time"

	"honeyfarm/internal/severity"
)

var priorities = [...]syslog.Priority{
	severity.Info: syslog.LOG_INFO, severity.Low: syslog.LOG_NOTICE, severity.Medium: syslog.LOG_WARNING,
	severity.High: syslog.LOG_ERR, severity.Critical: syslog.LOG_CRIT,
}

// syslogSink sends CEF in RFC 5424 messages. Go's own client has neither that header, TLS nor deadlines.
type syslogSink struct {
	Output
	conn   net.Conn
	scheme string
	// ended is closed once the receiver has hung up. Without it, the next message would vanish with no error.
	ended chan struct{}
}

func (m message) syslog() string {
	return fmt.Sprintf("<%d>1 %s %s honeyfarm - - - %s", syslog.LOG_LOCAL0|priorities[m.Level],
		m.Event.Timestamp.UTC().Format("2006-01-02T15:04:05.000000Z"), matching(plainWord.MatchString, m.Event.Host.Name, "-"), m.cef())
}

func (s *syslogSink) send(ctx context.Context, messages []message) (int, error) {
	select {
	case <-s.ended:
		s.close()
	default:
	}
	if s.conn == nil {
		if err := s.dial(ctx); err != nil {
			return 0, err
		}
	}
	line := messages[0].syslog()
	switch s.scheme {
	case "tcp":
		line += "\n"
	case "tls":
		line = fmt.Sprint(len(line), " ", line)
	}
	s.conn.SetWriteDeadline(time.Now().Add(sendWait))
	if _, err := io.WriteString(s.conn, line); err != nil {
		s.close()
		return 0, err
	}
	return 1, nil
}

func (s *syslogSink) dial(ctx context.Context) (err error) {
	ctx, cancel := context.WithTimeout(ctx, sendWait)
	defer cancel()
	target, _ := url.Parse(s.URL)
	var conn net.Conn
	if s.scheme = target.Scheme; s.scheme == "tls" {
		var dialer tls.Dialer
		if dialer.Config, err = s.trust(); err == nil {
			conn, err = dialer.DialContext(ctx, "tcp", net.JoinHostPort(target.Hostname(), cmp.Or(target.Port(), "6514")))
		}
	} else {
		conn, err = new(net.Dialer).DialContext(ctx, s.scheme, net.JoinHostPort(target.Hostname(), cmp.Or(target.Port(), "514")))
	}
	if err != nil {
		return err
	}
	ended := make(chan struct{})
	s.conn, s.ended = conn, ended
	go func() {
		io.Copy(io.Discard, conn)
		close(ended)
	}()
	return nil
}

func (s *syslogSink) close() {
	if s.conn != nil {
		s.conn.Close()
	}
	s.conn, s.ended = nil, nil
}
