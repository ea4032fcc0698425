package console

import (
	"errors"
	"fmt"
	"math"
	"net/url"
	"slices"
	"time"

	"honeyfarm/internal/event"
	"honeyfarm/internal/severity"
	"honeyfarm/internal/store"
)

const (
	shortList = 8
	// manyLive is where the count of live sessions stops.
	manyLive = 200
)

// period is a stretch of time that ends now, cut into columns.
type period struct {
	name, layout string
	step         time.Duration
	columns      int
	// labelled is the time between two labels.
	labelled time.Duration
}

var (
	periods = []period{
		{"24h", "15:04", 20 * time.Minute, 72, 3 * time.Hour},
		{"1h", "15:04", time.Minute, 60, 10 * time.Minute},
		{"7d", "Jan 2", 2 * time.Hour, 84, 24 * time.Hour},
		{"30d", "Jan 2", 12 * time.Hour, 60, 96 * time.Hour},
	}
	// outcomes are what can become of an attack, from the foot of a column up.
	outcomes = []string{event.Diverted, event.Refused, event.Observed}
)

type overview struct {
	Range    string           `json:"range"`
	Since    time.Time        `json:"since"`
	Attacks  int64            `json:"attacks"`
	ByAction map[string]int64 `json:"by_action"`
	ByCVE    []store.Total    `json:"by_cve"`
	Series   []store.Point    `json:"series"`
	Sources  []store.Source   `json:"top_sources"`
	// Notable are the sessions that went beyond a probe.
	Notable []store.Session `json:"notable_sessions"`
	Latest  []store.Record  `json:"latest_events"`
	Live    int             `json:"live_sessions"`
	// MoreLive says that Live stopped counting.
	MoreLive bool  `json:"more_live_sessions"`
	Fleet    fleet `json:"-"`

	period period
}

func (c *Console) overview(r *request) (any, error) {
	p := periods[r.choice("range", "24h", "1h", "7d", "30d")]
	if r.bad != nil {
		return nil, r.bad
	}
	since := time.Now().UTC().Truncate(p.step).Add(-time.Duration(p.columns-1) * p.step)
	o, ctx := overview{Range: p.name, Since: since, ByAction: map[string]int64{}, period: p}, r.Context()
	var (
		errs          [7]error
		notable, live store.Page[store.Session]
		latest        store.Page[store.Record]
	)
	o.Series, errs[0] = c.store.Series(ctx, store.ByAction, since, time.Now(), p.step)
	o.ByCVE, errs[1] = c.store.Totals(ctx, store.ByCVE, since, time.Now())
	o.Sources, errs[2] = c.store.Sources(ctx, store.SourceFilter{Since: since, Limit: shortList})
	notable, errs[3] = c.store.Sessions(ctx, store.Filter{Since: since, MinSeverity: severity.Medium, Limit: 5})
	live, errs[4] = c.store.Sessions(ctx, store.Filter{Live: true, Limit: manyLive})
	latest, errs[5] = c.maskedEvents(ctx, store.Filter{Limit: shortList})
	o.Fleet, errs[6] = c.readFleet(ctx)
	o.Notable, o.Latest, o.Live, o.MoreLive = notable.Items, latest.Items, len(live.Items), live.Next != 0
	for _, point := range o.Series {
		if o.ByAction[point.Key] += point.Count; slices.Contains(outcomes, point.Key) {
			o.Attacks += point.Count
		}
	}
	return o, errors.Join(errs[:]...)
}

// chart is attacks over time. Its lengths are percentages, so that it fills any width.
type chart struct {
	Columns []column
	Levels  []level
}

type column struct {
	X, Width          float64
	Label, Hint, Link string
	Blocks            []block
}

type block struct {
	Action    string
	Y, Height float64
}

type level struct {
	Y     float64
	Count int64
}

// ceiling returns a round and even number that is at least n.
func ceiling(n int64) int64 {
	for unit := int64(1); ; unit *= 10 {
		for _, round := range []int64{2, 4, 6, 8, 10} {
			if round*unit >= n {
				return round * unit
			}
		}
	}
}

func percent(part, whole int64) float64 {
	return math.Round(1e4*float64(part)/float64(max(whole, 1))) / 100
}

func (o overview) Chart() chart {
	p := o.period
	counts, totals := make([][3]int64, p.columns), make([]int64, p.columns)
	for _, point := range o.Series {
		if at, outcome := int(point.Time.Sub(o.Since)/p.step), slices.Index(outcomes, point.Key); outcome >= 0 && at >= 0 && at < p.columns {
			counts[at][outcome] += point.Count
			totals[at] += point.Count
		}
	}
	top, width := ceiling(slices.Max(totals)), 100/float64(p.columns)
	drawn := chart{Levels: []level{{0, top}, {50, top / 2}, {100, 0}}}
	for at := range counts {
		start := o.Since.Add(time.Duration(at) * p.step)
		col := column{X: math.Round(100*width*float64(at)) / 100, Width: math.Round(80*width) / 100, Hint: start.Format("Jan 2 15:04")}
		col.Link = "/events?" + url.Values{"since": {start.Format("2006-01-02 15:04")}, "until": {start.Add(p.step).Format("2006-01-02 15:04")}}.Encode()
		if start.Truncate(p.labelled).Equal(start) {
			col.Label = start.Format(p.layout)
		}
		y := 100.0
		for outcome, count := range counts[at] {
			if count > 0 {
				// One attack stays visible beside thousands.
				height := max(percent(count, top), 1)
				y -= height
				col.Blocks = append(col.Blocks, block{outcomes[outcome], y, height})
				col.Hint += fmt.Sprintf("\n%d %s", count, outcomes[outcome])
			}
		}
		drawn.Columns = append(drawn.Columns, col)
	}
	return drawn
}

func (o overview) TopCVEs() []store.Total { return o.ByCVE[:min(len(o.ByCVE), shortList)] }
