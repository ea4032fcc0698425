package keys

import (
	"bytes"
	"crypto/x509"
	"encoding/asn1"
	"encoding/pem"
	"errors"
	"fmt"
	"math/big"
	"net"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"
)

var digests = map[string]string{
	ssh.KeyAlgoED25519:   "",
	ssh.KeyAlgoECDSA256:  "SHA256",
	ssh.KeyAlgoECDSA384:  "SHA384",
	ssh.KeyAlgoECDSA521:  "SHA512",
	ssh.KeyAlgoRSA:       "SHA1",
	ssh.KeyAlgoRSASHA256: "SHA256",
	ssh.KeyAlgoRSASHA512: "SHA512",
}

var errOnlySigns = errors.New("this agent only lists host keys and signs with them")

type hostKey struct {
	claim  []byte
	public ssh.PublicKey
}

type hostKeys struct {
	keys []hostKey
	sign Signer
}

// SSHAgent serves sshd's HostKeyAgent with the keys whose handles are in the PEM text.
func SSHAgent(listener net.Listener, handles []byte, sign Signer) error {
	keys, err := parseHandles(handles)
	if err != nil {
		return err
	}
	return serve(listener, func(conn net.Conn) { agent.ServeAgent(hostKeys{keys, sign}, conn) })
}

func parseHandles(text []byte) (keys []hostKey, err error) {
	for block, rest := pem.Decode(text); block != nil; block, rest = pem.Decode(rest) {
		if block.Type != handleLabel || len(block.Bytes) < handleSize || block.Bytes[0] != version {
			return nil, errors.New("a host key's handle is damaged: run site.yml")
		}
		parsed, err := x509.ParsePKIXPublicKey(block.Bytes[handleSize:])
		if err != nil {
			return nil, err
		}
		public, err := ssh.NewPublicKey(parsed)
		if err != nil {
			return nil, err
		}
		keys = append(keys, hostKey{block.Bytes[:claimSize], public})
	}
	return keys, nil
}

func (h hostKeys) List() (listed []*agent.Key, _ error) {
	for _, key := range h.keys {
		listed = append(listed, &agent.Key{Format: key.public.Type(), Blob: key.public.Marshal()})
	}
	return listed, nil
}

func (h hostKeys) SignWithFlags(public ssh.PublicKey, message []byte, flags agent.SignatureFlags) (*ssh.Signature, error) {
	for _, key := range h.keys {
		if bytes.Equal(key.public.Marshal(), public.Marshal()) {
			return h.signWith(key, message, flags)
		}
	}
	return nil, errors.New("no such host key")
}

func (h hostKeys) signWith(key hostKey, message []byte, flags agent.SignatureFlags) (*ssh.Signature, error) {
	format := key.public.Type()
	if format == ssh.KeyAlgoRSA && flags&agent.SignatureFlagRsaSha512 != 0 {
		format = ssh.KeyAlgoRSASHA512
	} else if format == ssh.KeyAlgoRSA && flags&agent.SignatureFlagRsaSha256 != 0 {
		format = ssh.KeyAlgoRSASHA256
	}
	var scheme [1 + digestSize]byte
	copy(scheme[1:], digests[format])
	answer, err := h.sign(bytes.Join([][]byte{key.claim, scheme[:], message}, nil))
	if err != nil {
		return nil, err
	}
	if answer[0] != signed {
		return nil, fmt.Errorf("the key service answers with status %d", answer[0])
	}
	blob := answer[1:]
	if format == ssh.KeyAlgoECDSA256 || format == ssh.KeyAlgoECDSA384 || format == ssh.KeyAlgoECDSA521 {
		var pair struct{ R, S *big.Int }
		if _, err := asn1.Unmarshal(blob, &pair); err != nil {
			return nil, err
		}
		blob = ssh.Marshal(pair)
	}
	return &ssh.Signature{Format: format, Blob: blob}, nil
}

func (h hostKeys) Sign(public ssh.PublicKey, message []byte) (*ssh.Signature, error) {
	return h.SignWithFlags(public, message, 0)
}

func (hostKeys) Extension(string, []byte) ([]byte, error) { return nil, agent.ErrExtensionUnsupported }
func (hostKeys) Signers() ([]ssh.Signer, error)           { return nil, errOnlySigns }
func (hostKeys) Add(agent.AddedKey) error                 { return errOnlySigns }
func (hostKeys) Remove(ssh.PublicKey) error               { return errOnlySigns }
func (hostKeys) RemoveAll() error                         { return errOnlySigns }
func (hostKeys) Lock([]byte) error                        { return errOnlySigns }
func (hostKeys) Unlock([]byte) error                      { return errOnlySigns }
