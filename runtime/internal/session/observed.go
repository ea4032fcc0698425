package session

import (
	"fmt"
	"net/netip"

	"honeyfarm/internal/decoy"
	"honeyfarm/internal/event"
)

var actions = map[decoy.Kind]string{
	decoy.KindCommand:    event.CommandRun,
	decoy.KindDNS:        event.NameLookedUp,
	decoy.KindConnection: event.ConnectionAttempted,
	decoy.KindLimit:      event.LimitReached,
}

// observed describes something that was done inside a decoy.
func observed(o decoy.Observation) *event.Event {
	e := event.New(actions[o.Kind])
	e.Timestamp = o.Time.UTC()
	e.Process.Executable, e.Process.Args, e.Process.WorkingDirectory = o.Path, o.Args, o.Cwd
	if address, err := netip.ParseAddrPort(o.Address); err == nil {
		e.Destination.IP, e.Destination.Port = address.Addr().String(), address.Port()
	}
	if e.Event.Action == event.LimitReached {
		e.Event.Reason = o.Name
	} else {
		e.Destination.Domain = o.Name
	}
	e.Network.Protocol = o.Protocol
	e.HTTP.Request.Method, e.URL.Original = o.Method, o.URL
	e.Honeyfarm.Payload, e.Honeyfarm.Truncated = string(o.Data), o.Truncated
	return e
}

// left describes a file that a session left behind.
func left(file decoy.File) *event.Event {
	e := event.New(event.FileLeft)
	e.File.Path, e.File.Type, e.File.TargetPath = file.Path, file.Type, file.Target
	e.File.Mode, e.File.Size, e.File.Hash.SHA256 = fmt.Sprintf("%04o", file.Mode&0o7777), file.Size, file.SHA256
	return e
}
