package fleet

import (
	"encoding/json"
	"fmt"
	"net"
	"net/netip"
	"testing"
	"time"

	"honeyfarm/internal/code"
	"honeyfarm/internal/config"
	"honeyfarm/internal/event"
	"honeyfarm/internal/link"
	"honeyfarm/internal/link/linktest"
)

func source(n int) netip.Prefix {
	return netip.PrefixFrom(netip.AddrFrom4([4]byte{198, 18, byte(n >> 8), byte(n)}), 32)
}

func named(names ...string) *Fleet {
	f := &Fleet{}
	for _, name := range names {
		f.hosts = append(f.hosts, &Host{DecoyHost: config.DecoyHost{Name: name}})
	}
	return f
}

func TestSourcesSpreadEvenlyAndOnlyALostHostsShareMoves(t *testing.T) {
	all, shuffled, fewer := named("a", "b", "c"), named("c", "a", "b"), named("a", "b")
	shares := map[string]int{}
	for n := range 3000 {
		first := all.Rank(source(n))[0].Name
		shares[first]++
		if shuffled.Rank(source(n))[0].Name != first || first != "c" && fewer.Rank(source(n))[0].Name != first {
			t.Fatal(source(n), "moved")
		}
	}
	if min(shares["a"], shares["b"], shares["c"]) < 900 {
		t.Error(shares)
	}
}

func TestASessionOutranksTheHashAndASickHostComesLast(t *testing.T) {
	f := named("a", "b", "c")
	usual := f.Rank(source(1))
	usual[2].hear(link.Beat{Live: []netip.Prefix{source(1)}})
	usual[0].suspect(fmt.Errorf("hung"))
	if now := f.Rank(source(1)); now[0] != usual[2] || now[2] != usual[0] || !f.Holds(source(1)) || f.Holds(source(2)) {
		t.Error(now)
	}
	usual[2].hear(link.Beat{Gone: []netip.Prefix{source(1)}})
	usual[0].hear(link.Beat{})
	if f.Rank(source(1))[0] != usual[0] || f.Holds(source(1)) {
		t.Error("the order did not come back")
	}
}

func TestAHostCannotClaimEverySource(t *testing.T) {
	var beat link.Beat
	for n := range maxSources + 1 {
		beat.Live = append(beat.Live, source(n))
	}
	if named("a").hosts[0].hear(beat) == nil {
		t.Error("it was believed")
	}
}

// mock starts a decoy host that answers every call but a watch with serve.
func mock(t *testing.T, serve func(*link.Conn)) (*Fleet, *Host) {
	authority := linktest.NewAuthority(t)
	credentials := authority.DecoyHost("decoy-1")
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	go func() {
		for socket, err := listener.Accept(); err == nil; socket, err = listener.Accept() {
			go func() {
				defer socket.Close()
				conn, err := credentials.Answer(t.Context(), socket)
				if err != nil {
					return
				}
				if kind, _, err := conn.Next(); kind == link.KindWatch {
					conn.Send(link.KindBeat, link.Beat{Live: []netip.Prefix{source(1)}})
					<-t.Context().Done()
				} else if err == nil {
					serve(conn)
				}
			}()
		}
	}()
	f := New(authority.WebNode("web-1"), &code.Index{})
	f.Configure([]config.DecoyHost{{Name: "decoy-1", Address: listener.Addr().String()}})
	t.Cleanup(func() { f.Configure(nil) })
	eventually(t, func() bool { return f.Holds(source(1)) })
	return f, f.Hosts()[0]
}

func eventually(t *testing.T, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(20 * time.Second); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("it never came about")
		}
	}
}

func soon() time.Time { return time.Now().Add(20 * time.Second) }

func TestASilentHostIsGivenUpOnAndLosesItsSources(t *testing.T) {
	f, host := mock(t, func(*link.Conn) { <-t.Context().Done() })
	if _, err := host.Offer(time.Now().Add(50*time.Millisecond), link.Offer{}); err == nil || f.Holds(source(1)) {
		t.Error(err, host.Status())
	}
}

func TestAFullHostStaysWell(t *testing.T) {
	_, host := mock(t, func(conn *link.Conn) { conn.SendBytes(link.KindDecline, []byte("pool-full")) })
	if _, err := host.Offer(soon(), link.Offer{}); err != link.Declined("pool-full") || !host.Status().Up {
		t.Error(err, host.Status())
	}
}

func TestWhatAHostAnswersIsChecked(t *testing.T) {
	answers := make(chan link.Accept, 2)
	answers <- link.Accept{Session: "../../../etc"}
	answers <- link.Accept{Session: event.NewID(), Remaining: 1 << 62, Missing: []string{"/etc/shadow"}}
	_, host := mock(t, func(conn *link.Conn) { conn.Send(link.KindAccept, <-answers) })
	if _, err := host.Offer(soon(), link.Offer{}); err == nil {
		t.Error("a path was taken for a session")
	}
	visit, err := host.Offer(soon(), link.Offer{})
	if err != nil {
		t.Fatal(err)
	}
	// With the connection closed, any attempt to send would fail.
	visit.Close()
	if err := visit.SupplyCode(); err != nil || visit.Remaining != config.MaxTimeout {
		t.Error(err, visit.Remaining)
	}
}

func TestAHostSpeaksOnlyOfWhatItObserved(t *testing.T) {
	f, host := mock(t, func(conn *link.Conn) {
		conn.SendBytes(link.KindAccept, nil)
		for _, action := range []string{event.Diverted, event.CommandRun} {
			e := event.New(action)
			e.Host.Name = "web-2"
			json.NewEncoder(conn).Encode(e)
		}
		conn.CloseWrite()
	})
	events, err := Observations(t.Context(), f.credentials, host.DecoyHost, "s")
	if err != nil || len(events) != 1 || events[0].Event.Action != event.CommandRun || events[0].Host.Name != "decoy-1" {
		t.Error(events, err)
	}
}
