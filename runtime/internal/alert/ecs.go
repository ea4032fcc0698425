package alert

import (
	"encoding/json"
	"errors"

	"honeyfarm/internal/event"
	"honeyfarm/internal/severity"
	"honeyfarm/internal/text"
)

var ecsVersion = json.RawMessage(`{"version":"8.11.0"}`)

// ecsSeverities are the numbers that Elastic's detection rules give to these levels.
var ecsSeverities = [...]int{severity.Info: 0, severity.Low: 21, severity.Medium: 47, severity.High: 73, severity.Critical: 99}

// ecs writes a message as one line that fits docs/event.schema.json.
func (m message) ecs() ([]byte, error) {
	about, aboutErr := joined(m.Event.Event, struct {
		Category [1]string `json:"category"`
		Severity int       `json:"severity"`
		Sequence int64     `json:"sequence,omitempty"`
	}{[1]string{"intrusion_detection"}, ecsSeverities[m.Level], m.Sequence})
	own, ownErr := joined(m.Event.Honeyfarm, struct {
		Severity severity.Level `json:"severity"`
		Detail   string         `json:"detail,omitempty"`
		Digest   *Digest        `json:"digest,omitempty"`
	}{m.Level, m.Detail, m.Digest})
	if err := errors.Join(aboutErr, ownErr); err != nil {
		return nil, err
	}
	// About and Own hide the event's fields of the same JSON names.
	return text.JSON(struct {
		*event.Event
		Message string          `json:"message"`
		About   json.RawMessage `json:"event"`
		Own     json.RawMessage `json:"honeyfarm"`
		ECS     json.RawMessage `json:"ecs"`
	}{m.Event, m.Title, about, own, ecsVersion})
}

// joined makes one JSON object of two structs, neither of them empty. Going through a map costs twice the time.
func joined(first, second any) (json.RawMessage, error) {
	head, headErr := json.Marshal(first)
	tail, tailErr := json.Marshal(second)
	if err := errors.Join(headErr, tailErr); err != nil {
		return nil, err
	}
	tail[0] = ','
	return append(head[:len(head)-1], tail...), nil
}
