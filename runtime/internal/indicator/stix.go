package indicator

import (
	"bufio"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/google/uuid"
)

// validFor is how long after its last sighting an indicator holds. Addresses change hands, and files do not.
var validFor = map[Kind]time.Duration{Source: 7 * day, Destination: 7 * day, Domain: 30 * day, URL: 30 * day, File: 365 * day}

const day = 24 * time.Hour

var descriptions = map[Kind]string{
	Source:      "Sent an exploit to a honey-patched web server.",
	File:        "An attacker left this file in a decoy.",
	URL:         "An attacker tried to fetch this from a decoy.",
	Domain:      "An attacker tried to reach this name from a decoy. It may be harmless.",
	Destination: "An attacker tried to reach this address from a decoy. It may be harmless.",
}

type object = map[string]any

// stixID is the same in each export, so that a receiver updates what it has. STIX wants the look of a random UUID.
func stixID(kind string, parts ...any) string {
	return kind + "--" + uuid.NewHash(sha256.New(), uuid.Nil, fmt.Appendln(nil, parts...), 4).String()
}

func stixTime(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05.000Z") }

func (i *Indicator) pattern() string {
	path := map[Kind]string{File: "file:hashes.'SHA-256'", URL: "url:value", Domain: "domain-name:value"}[i.Kind]
	if path == "" && strings.Contains(i.Value, ":") {
		path = "ipv6-addr:value"
	} else if path == "" {
		path = "ipv4-addr:value"
	}
	return fmt.Sprintf("[%s = '%s']", path, strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace(i.Value))
}

// WriteSTIX writes a STIX 2.1 bundle, with one object on each line.
func WriteSTIX(out io.Writer, indicators []*Indicator) error {
	buffered := bufio.NewWriter(out)
	fmt.Fprintf(buffered, `{"type":"bundle","id":"bundle--%s"`, uuid.New())
	// STIX allows no empty list.
	before, end := `,"objects":[`+"\n", "}\n"
	encoder := json.NewEncoder(buffered)
	for _, i := range indicators {
		var references []object
		for _, cve := range i.CVEs {
			references = append(references, object{"source_name": "cve", "external_id": cve})
		}
		buffered.WriteString(before)
		before, end = ",", "]}\n"
		// An object's `created` may never change, so the first sighting is a part of its id.
		encoder.Encode(object{
			"type": "indicator", "spec_version": "2.1", "id": stixID("indicator", i.Kind, i.Value, stixTime(i.First)),
			"created": stixTime(i.First), "modified": stixTime(i.Last),
			"valid_from": stixTime(i.First), "valid_until": stixTime(i.Last.Add(validFor[i.Kind])),
			"name": i.Value, "description": descriptions[i.Kind], "labels": []string{"honeyfarm", string(i.Kind)},
			"indicator_types": []string{"malicious-activity"}, "confidence": i.Confidence(),
			"pattern_type": "stix", "pattern": i.pattern(), "external_references": references,
		})
	}
	buffered.WriteString(end)
	return buffered.Flush()
}
