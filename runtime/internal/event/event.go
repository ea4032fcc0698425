// Package event defines the events of a node, in Elastic Common Schema, and keeps their log.
package event

import (
	"crypto/rand"
	"encoding/hex"
	"time"

	"honeyfarm/internal/wire"
)

// Version is the value of honeyfarm.version. It rises when a field changes its meaning or goes.
const Version = 1

// The values of event.action.
const (
	Diverted            = "diverted"
	Observed            = "observed"
	Refused             = "refused"
	RefusalsDropped     = "refusals-dropped"
	HoneytokenUsed      = "honeytoken-used"
	Hosted              = "hosted"
	ConnectionCut       = "connection-cut"
	CommandRun          = "command-run"
	ConnectionAttempted = "connection-attempted"
	NameLookedUp        = "name-looked-up"
	LimitReached        = "limit-reached"
	FileLeft            = "file-left"
	Erased              = "erased"
	WorkerFaulted       = "worker-faulted"
	SignatureLearned    = "signature-learned"
	SignatureMatched    = "signature-matched"
	SignatureBlocked    = "signature-blocked"
	SessionEnded        = "session-ended"
)

// Event is one line of the log. docs/events.md describes its fields.
type Event struct {
	Timestamp time.Time `json:"@timestamp"`
	Event     struct {
		ID       string        `json:"id"`
		Kind     string        `json:"kind"`
		Module   string        `json:"module"`
		Action   string        `json:"action"`
		Reason   string        `json:"reason,omitempty"`
		Duration time.Duration `json:"duration,omitempty"`
	} `json:"event"`
	Host struct {
		Name string `json:"name"`
	} `json:"host"`
	Vulnerability struct {
		ID string `json:"id"`
	} `json:"vulnerability,omitzero"`
	Rule struct {
		ID string `json:"id"`
	} `json:"rule,omitzero"`
	Source      Endpoint `json:"source,omitzero"`
	Destination Endpoint `json:"destination,omitzero"`
	Network     struct {
		Transport string `json:"transport,omitempty"`
		Protocol  string `json:"protocol,omitempty"`
	} `json:"network,omitzero"`
	HTTP struct {
		Version string `json:"version,omitempty"`
		Request struct {
			Method string `json:"method"`
		} `json:"request,omitzero"`
	} `json:"http,omitzero"`
	URL struct {
		Scheme   string `json:"scheme,omitempty"`
		Domain   string `json:"domain,omitempty"`
		Original string `json:"original,omitempty"`
	} `json:"url,omitzero"`
	UserAgent struct {
		Original string `json:"original"`
	} `json:"user_agent,omitzero"`
	Process struct {
		Executable       string   `json:"executable,omitempty"`
		Args             []string `json:"args,omitempty"`
		WorkingDirectory string   `json:"working_directory,omitempty"`
	} `json:"process,omitzero"`
	File struct {
		Path       string `json:"path"`
		Type       string `json:"type,omitempty"`
		TargetPath string `json:"target_path,omitempty"`
		Mode       string `json:"mode,omitempty"`
		Size       int64  `json:"size"`
		Hash       struct {
			SHA256 string `json:"sha256"`
		} `json:"hash,omitzero"`
	} `json:"file,omitzero"`
	Honeyfarm struct {
		Version      int     `json:"version"`
		Session      string  `json:"session,omitempty"`
		Placement    string  `json:"placement,omitempty"`
		DecoyHost    string  `json:"decoy_host,omitempty"`
		WebNode      string  `json:"web_node,omitempty"`
		Attack       string  `json:"attack,omitempty"`
		SomeoneElses bool    `json:"someone_elses,omitempty"`
		SelfTest     bool    `json:"self_test,omitempty"`
		Payload      string  `json:"payload,omitempty"`
		AnomalyScore float64 `json:"anomaly_score,omitempty"`
		FaultSite    string  `json:"fault_site,omitempty"`
		Truncated    bool    `json:"truncated,omitempty"`
		Dropped      uint64  `json:"dropped,omitempty"`
		Heap         *Heap   `json:"heap,omitempty"`
	} `json:"honeyfarm"`
}

// Endpoint is one end of a connection.
type Endpoint struct {
	IP     string `json:"ip,omitempty"`
	Port   uint16 `json:"port,omitempty"`
	Domain string `json:"domain,omitempty"`
}

// NewID draws the id of an event or a session.
func NewID() string {
	var id [8]byte
	rand.Read(id[:])
	return hex.EncodeToString(id[:])
}

// New makes an event that happens now.
func New(action string) *Event {
	e := &Event{Timestamp: time.Now().UTC()}
	e.Event.ID, e.Event.Kind, e.Event.Module, e.Event.Action = NewID(), "event", "honeyfarm", action
	e.Honeyfarm.Version = Version
	return e
}

// OfAttack makes the one event of an attack: observed or refused if it names a reason, or else diverted.
func OfAttack(attack wire.Attack) *Event {
	e := New(Diverted)
	if attack.Reason == wire.Observed {
		e.Event.Action, attack.Reason = Observed, ""
	} else if attack.Reason != "" {
		e.Event.Action = Refused
	}
	// A refusal may have waited for the agent, but none comes from the future.
	if attack.Time.Unix() > 0 && attack.Time.Before(e.Timestamp) {
		e.Timestamp = attack.Time.UTC()
	}
	e.Event.ID, e.Event.Kind, e.Event.Reason = attack.ID, "alert", attack.Reason
	e.Vulnerability.ID = attack.CVE
	if attack.Source.IsValid() {
		e.Source = Endpoint{IP: attack.Source.Addr().String(), Port: attack.Source.Port()}
	}
	e.Destination.Port = attack.DestinationPort
	e.HTTP.Request.Method = attack.Method
	e.URL.Domain, e.URL.Original = attack.Host, attack.URL
	e.UserAgent.Original = attack.UserAgent
	if e.URL.Scheme = "http"; attack.TLS {
		e.URL.Scheme = "https"
	}
	if attack.Multiplexed {
		e.HTTP.Version = "2"
	}
	return e
}
