package indicator

import (
	"encoding/csv"
	"io"
	"strconv"
	"strings"
	"time"
)

// WriteCSV writes one row for each indicator.
func WriteCSV(out io.Writer, indicators []*Indicator) error {
	rows := csv.NewWriter(out)
	rows.Write([]string{"kind", "value", "first_seen", "last_seen", "count", "confidence", "cves"})
	for _, i := range indicators {
		// No value starts a formula. But a spreadsheet may split cells at semicolons, and a URL may hold ";=".
		value := strings.ReplaceAll(i.Value, ";", "%3B")
		rows.Write([]string{string(i.Kind), value, i.First.UTC().Format(time.RFC3339), i.Last.UTC().Format(time.RFC3339),
			strconv.Itoa(i.Count), strconv.Itoa(i.Confidence()), strings.Join(i.CVEs, " ")})
	}
	rows.Flush()
	return rows.Error()
}
