package agent

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"path/filepath"
	"time"

	"honeyfarm/internal/event"
	"honeyfarm/internal/wire"
)

// selfTestTime bounds both a held clone and a self-test's session.
const selfTestTime = 10 * time.Second

var errVerified = errors.New("verified")

// askVerifier asks verify.yml, if it is running, whether this attack is its own. Only root can make its
// socket, so a client cannot keep an attack quiet by naming one of its addresses.
// After the order to hold the clone for a search, the result is errVerified.
func (d *diversion) askVerifier() error {
	from := d.attack.Source
	if !event.SelfTestSources.Contains(from.Addr()) {
		return nil
	}
	if _, d.selfTest = d.calls.probes.Load(from.Addr()); d.selfTest {
		return nil
	}
	verifier, err := net.Dial("unix", filepath.Join(d.paths.Run, "verify.sock"))
	if err != nil {
		return nil
	}
	defer verifier.Close()
	verifier.SetDeadline(time.Now().Add(stepWait))
	fmt.Fprintln(verifier, from.Addr(), from.Port())
	order, _ := bufio.NewReader(verifier).ReadString('\n')
	if d.selfTest = order == "pass\n" || order == "hold\n"; d.selfTest {
		d.log.NoteSelfTest(from.Addr())
	}
	if order != "hold\n" {
		return nil
	}
	m := &migration{diversion: d, deadline: time.Now().Add(stepWait)}
	traveller, dismiss, err := m.summon(selfTestTime)
	if err != nil {
		return err
	}
	defer dismiss()
	verifier.SetDeadline(time.Now().Add(selfTestTime - time.Second))
	fmt.Fprintln(verifier, traveller.PID)
	io.Copy(io.Discard, verifier)
	return errVerified
}

// count adds an attack to the figures of `honeyfarm status`, unless it is a self-test.
func (a *Agent) count(attack wire.Attack) {
	if !a.log.IsSelfTest(attack.Source.Addr().String()) {
		a.counts.add(attack.Reason)
	}
}
