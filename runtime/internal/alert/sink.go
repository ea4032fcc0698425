package alert

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"os"
	"time"
)

// sendWait is how long a receiver may take over one try.
const sendWait = 10 * time.Second

// sink carries messages to one output.
type sink interface {
	// send delivers the first of these messages, and as many more as is handy. It returns how many.
	send(ctx context.Context, messages []message) (int, error)
	close()
}

// rejected is an error that another try of the same message would only repeat.
type rejected struct{ error }

// busy is an error whose receiver said when to try again.
type busy struct {
	error
	wait time.Duration
}

func newSink(output Output) sink {
	switch output.Type {
	case "file":
		return fileSink{output.Path, maxFile}
	case "syslog":
		return &syslogSink{Output: output}
	}
	return &webhookSink{Output: output}
}

// trust returns what a receiver's certificate is checked against: the output's own CA, or else the system's.
func (o Output) trust() (*tls.Config, error) {
	if o.CAFile == "" {
		return &tls.Config{}, nil
	}
	pem, err := os.ReadFile(o.CAFile)
	if err != nil {
		return nil, fmt.Errorf("read ca_file: %w", err)
	}
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM(pem) {
		return nil, fmt.Errorf("ca_file %s holds no certificate: give one in PEM", o.CAFile)
	}
	return &tls.Config{RootCAs: roots}, nil
}
