package sink

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"errors"
	"io"
	"net"
	"net/http"
	"net/netip"
	"time"
)

const (
	conversationTime = 3 * time.Second
	tlsHandshakeByte = 0x16
	// An empty success lets a script go on to show its next step.
	emptyAnswer = "HTTP/1.1 200 OK\r\nContent-Length: 0\r\nConnection: close\r\n\r\n"
)

func (s *Sink) serveTCP() {
	for {
		conn, err := s.tcp.AcceptTCP()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil {
			time.Sleep(100 * time.Millisecond) // out of descriptors
			continue
		}
		link := s.linkOf(conn.RemoteAddr().(*net.TCPAddr).AddrPort())
		if !link.begin() {
			conn.Close()
			continue
		}
		go func() {
			defer link.busy.Done()
			defer conn.Close()
			s.handle(link, conn)
		}()
	}
}

func (s *Sink) handle(link *Link, conn *net.TCPConn) {
	dialled := conn.LocalAddr().(*net.TCPAddr).AddrPort()
	attempt := Attempt{Protocol: "tcp", Address: netip.AddrPortFrom(dialled.Addr().Unmap(), dialled.Port())}
	select {
	case link.turns <- struct{}{}:
		defer func() { <-link.turns }()
	default:
		attempt.Truncated = true
		link.report(attempt)
		return
	}
	// The socket's memory is the agent's. Failing to set these only makes the conversation fail.
	_ = conn.SetReadBuffer(4 * maxData)
	_ = conn.SetDeadline(time.Now().Add(conversationTime))
	defer context.AfterFunc(link.closed, func() { _ = conn.CloseRead() })()
	converse(conn, s.tls, attempt, link.report)
}

// peeked is a connection whose first bytes are already in a buffer.
type peeked struct {
	net.Conn
	reader io.Reader
}

func (p peeked) Read(b []byte) (int, error) { return p.reader.Read(b) }

// converse reports what the client wants, and then answers it if it speaks HTTP.
func converse(conn net.Conn, config *tls.Config, attempt Attempt, report func(Attempt)) {
	buffered := bufio.NewReader(io.LimitReader(conn, 8*maxData))
	conn = peeked{conn, buffered}
	scheme := "http"
	if first, _ := buffered.Peek(1); bytes.Equal(first, []byte{tlsHandshakeByte}) {
		secure := tls.Server(conn, config)
		// A client that checks the certificate stops here, but has named its server.
		_ = secure.Handshake()
		attempt.Protocol, attempt.Name = "tls", secure.ConnectionState().ServerName
		conn, scheme = secure, "https"
	}

	var sent bytes.Buffer
	stream := bufio.NewReader(io.TeeReader(io.LimitReader(conn, maxData), &sent))
	request, err := http.ReadRequest(stream)
	if err == nil {
		attempt.Method, attempt.URL = request.Method, request.RequestURI
		if !request.URL.IsAbs() && request.Method != http.MethodConnect {
			attempt.URL = scheme + "://" + cmp.Or(request.Host, attempt.Address.String()) + request.RequestURI
		}
		_, _ = io.Copy(io.Discard, request.Body)
	} else {
		_, _ = io.Copy(io.Discard, stream)
	}
	attempt.Data, attempt.Truncated = sent.Bytes(), sent.Len() == maxData
	report(attempt)
	if err == nil {
		_, _ = io.WriteString(conn, emptyAnswer)
	}
}

func selfSigned() (*tls.Config, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	template := &x509.Certificate{
		Subject:   pkix.Name{CommonName: "localhost"},
		NotBefore: time.Now().AddDate(0, -5, 0),
		NotAfter:  time.Now().AddDate(9, 7, 0),
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return nil, err
	}
	return &tls.Config{
		Certificates:           []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: key}},
		SessionTicketsDisabled: true,
	}, nil
}
