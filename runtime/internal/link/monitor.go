package link

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"slices"
)

// ToNode is the monitor's side of a call to the node of this name and kind: web-node or decoy-host.
func (c Credentials) ToNode(name, kind, address string) (*tls.Config, error) {
	config, err := c.config(named(name, address))
	if err == nil {
		config.NextProtos, config.ServerName = nil, kind+".honeyfarm.invalid"
	}
	return config, err
}

// FromMonitor is a node's side of a call from one of these monitors.
func (c Credentials) FromMonitor(names []string) (*tls.Config, error) {
	config, err := c.config(func(peer *x509.Certificate) error {
		if !slices.Contains(peer.DNSNames, monitorName) || !slices.Contains(names, peer.Subject.CommonName) {
			return fmt.Errorf("%q is not this farm's monitor", peer.Subject.CommonName)
		}
		return nil
	})
	if err == nil {
		config.NextProtos = nil
	}
	return config, err
}
