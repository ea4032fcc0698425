package metrics

import (
	"fmt"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"honeyfarm/internal/agent"
	"honeyfarm/internal/alert"
	"honeyfarm/internal/health"
	"honeyfarm/internal/lag"
	"honeyfarm/internal/store"
)

func farm(refused map[string]uint64) Source {
	node := health.Node{Agent: &agent.Status{Refused: refused, Lag: &lag.Report{Updates: make([]lag.Package, 2)}}}
	node.NodeState = store.NodeState{Name: "web-1", Up: true, CertificateEnd: time.Unix(1, 0), SelfTest: store.SelfTest{Time: time.Unix(1, 0)}}
	node.Agent.Latency.Local.Buckets = [10]uint64{1, 2, 9: 4}
	return func() Snapshot {
		return Snapshot{health.Farm{Monitor: "web-1", CertificateEnd: time.Unix(2, 0), Nodes: []health.Node{node}}, &store.Usage{}, []alert.Progress{{Name: "hook"}}}
	}
}

func scrape(t *testing.T, source Source) string {
	var out strings.Builder
	if err := source.Write(&out); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestValues(t *testing.T) {
	text := scrape(t, farm(map[string]uint64{"pool-empty": 3}))
	for _, line := range []string{
		`fallbacks_total{node="web-1",reason="pool-empty"} 3`, `fallbacks_total{node="web-1",reason="budget"} 0`,
		`package_lag{kind="server",node="web-1"} 2`, `self_test_passed{node="web-1"} 0`, `apt_lists_timestamp_seconds{node="web-1"} 0`,
		`diversion_duration_seconds_bucket{node="web-1",placement="local",le="0.002"} 3`,
		`certificate_expiry_timestamp_seconds{node="web-1"} 1`,
		`diversion_duration_seconds_count{node="web-1",placement="local"} 7`,
	} {
		if !strings.Contains(text, "honeyfarm_"+line+"\n") {
			t.Errorf("no %s in\n%s", line, text)
		}
	}
}

func TestAHostileNodeAddsFewSeries(t *testing.T) {
	refused := map[string]uint64{"\xff": 1, "a\"} 1\nforged{": 1}
	for i := range 5000 {
		refused[fmt.Sprint("reason-", i)] = 1
	}
	if text := scrape(t, farm(refused)); strings.Contains(text, "forged") || strings.Count(text, "fallbacks_total{") != maxLabels {
		t.Error(text)
	}
}

func TestAScrapeNeedsTheToken(t *testing.T) {
	for header, want := range map[string]int{"": 401, "Bearer wrong": 401, "Bearer right": 200} {
		request, answer := httptest.NewRequest("GET", "/metrics", nil), httptest.NewRecorder()
		request.Header.Set("Authorization", header)
		if farm(nil).Handler("right").ServeHTTP(answer, request); answer.Code != want {
			t.Errorf("%q gets %d", header, answer.Code)
		}
	}
}

func TestRulesDashboardAndManualNameRealSeries(t *testing.T) {
	text := scrape(t, farm(nil))
	for _, path := range []string{"roles/alerts/files/prometheus-rules.yml", "roles/alerts/files/grafana-dashboard.json", "docs/metrics.md"} {
		data, err := os.ReadFile("../../../" + path)
		if err != nil {
			t.Fatal(err)
		}
		for _, name := range regexp.MustCompile(`honeyfarm_\w+`).FindAllString(string(data), -1) {
			if !regexp.MustCompile(name + `[ {]`).MatchString(text) {
				t.Errorf("%s names %s, which is not exported", path, name)
			}
		}
		for _, found := range regexp.MustCompile(`# TYPE (\w+)`).FindAllStringSubmatch(text, -1) {
			if path == "docs/metrics.md" && !strings.Contains(string(data), found[1]) {
				t.Errorf("%s lacks %s", path, found[1])
			}
		}
	}
}
