// Package honeytoken makes the credentials that are planted in decoys, and recognises them again.
//
// A token holds the id of its session, so any node of the farm can name that session with no shared state.
package honeytoken

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"math/big"
	"strings"
)

const (
	markSize = 6
	bodySize = 18
	base     = 62

	checkSize   = 4
	sessionSize = 8
)

// Key is a farm's secret. Whoever has it can make tokens, which opens nothing.
type Key string

func (k Key) sign(data []byte) []byte {
	mac := hmac.New(sha256.New, []byte(k))
	mac.Write(data)
	return mac.Sum(nil)
}

// Mark returns the letters and digits that open each token. Servers look for them.
func (k Key) Mark() string {
	return new(big.Int).SetBytes(k.sign([]byte("mark"))).Text(base)[1 : 1+markSize]
}

// Make returns one of a session's tokens. The session's id is 16 hex digits.
func (k Key) Make(session string, number byte) (string, error) {
	id, err := hex.DecodeString(session)
	if err != nil || len(id) != sessionSize {
		return "", fmt.Errorf("%q is no session id", session)
	}
	data := append([]byte{number}, id...)
	body := new(big.Int).SetBytes(append(k.sign(data)[:checkSize], data...)).Text(base)
	return k.Mark() + strings.Repeat("0", bodySize-len(body)) + body, nil
}

// Session returns the session that a token was made for, if it is a token of this farm.
func (k Key) Session(token string) (string, bool) {
	if k == "" || len(token) != markSize+bodySize {
		return "", false
	}
	var raw [checkSize + 1 + sessionSize]byte
	body, ok := new(big.Int).SetString(token[markSize:], base)
	if !ok || body.BitLen() > 8*len(raw) {
		return "", false
	}
	data := body.FillBytes(raw[:])[checkSize:]
	session := hex.EncodeToString(data[1:])
	if made, _ := k.Make(session, data[0]); made != token {
		return "", false
	}
	return session, true
}
