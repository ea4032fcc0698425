package cli

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/dustin/go-humanize"

	"honeyfarm/internal/text"
)

// table lines up columns. Every cell is made safe for a terminal.
type table struct{ *tabwriter.Writer }

func newTable(out io.Writer) table { return table{tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)} }

func (t table) row(cells ...string) {
	for i, cell := range cells {
		cells[i] = text.Safe(cell)
	}
	fmt.Fprintln(t, strings.Join(cells, "\t"))
}

func clock(moment time.Time) string { return moment.UTC().Format(time.DateTime) + " UTC" }

func size(bytes int64) string { return humanize.IBytes(uint64(max(bytes, 0))) }
