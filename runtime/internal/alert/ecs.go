package alert

import (
	"bytes"
	"encoding/json"

	"honeyfarm/internal/severity"
	"honeyfarm/internal/text"
)

const ecsVersion = "8.11.0"

// ecsSeverities are the numbers that Elastic's detection rules give to these levels.
var ecsSeverities = [...]int{severity.Info: 0, severity.Low: 21, severity.Medium: 47, severity.High: 73, severity.Critical: 99}

// ecs writes a message as one line that fits docs/event.schema.json.
func (m message) ecs() ([]byte, error) {
	plain, err := json.Marshal(m.Event)
	if err != nil {
		return nil, err
	}
	var document map[string]any
	decoder := json.NewDecoder(bytes.NewReader(plain))
	decoder.UseNumber()
	if err := decoder.Decode(&document); err != nil {
		return nil, err
	}
	about, own := document["event"].(map[string]any), document["honeyfarm"].(map[string]any)
	document["ecs"], document["message"] = map[string]string{"version": ecsVersion}, m.Title
	about["severity"], about["category"], own["severity"] = ecsSeverities[m.Level], []string{"intrusion_detection"}, m.Level
	if m.Sequence > 0 {
		about["sequence"] = m.Sequence
	}
	if m.Detail != "" {
		own["detail"] = m.Detail
	}
	if m.Digest != nil {
		own["digest"] = m.Digest
	}
	return text.JSON(document)
}
