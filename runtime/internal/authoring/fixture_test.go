package authoring

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"
)

const (
	testCVE  = "CVE-2099-1234"
	testFile = "src/http/check.c"
)

// Just enough of a server for the sources of the tests.
const header = `#define NULL ((void *) 0)
#define NGX_OK 0
#define NGX_ERROR -1
#define NGX_HTTP_BAD_REQUEST 400
#define NGX_HTTP_FORBIDDEN 403
#define NGX_HTTP_BAD_GATEWAY 502
#define ngx_log_error(level, ...) if (level) record(__VA_ARGS__)
typedef struct ngx_http_request_s { int size, status; char *uri; } ngx_http_request_t;
typedef struct { ngx_http_request_t *request; } stream_t;
typedef struct { struct { stream_t *stream; } state; int size; } connection_t;
typedef struct ngx_connection_s { int fd; } ngx_connection_t;
typedef struct { ngx_connection_t *connection; stream_t *stream; int size; } session_t;
extern int ngx_errno;
void record(const char *, ...);
void *ngx_palloc(int);
int send_all(int);
ngx_http_request_t *lookup(void);
`

type fixture struct {
	*testing.T
	Job
}

func (f fixture) write(path, content string) {
	f.Helper()
	if err := writeFile(path, []byte(content)); err != nil {
		f.Fatal(err)
	}
}

func (f fixture) read(path ...string) string {
	f.Helper()
	content, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		f.Fatal(err)
	}
	return string(content)
}

// versions reads a source in which the fix's lines open with + or -.
func versions(marked string) (before, after string) {
	for line := range strings.Lines("#include <server.h>\n" + marked + "\n") {
		text := strings.TrimLeft(line, "+-")
		if line[0] != '+' {
			before += text
		}
		if line[0] != '-' {
			after += text
		}
	}
	return before, after
}

func newFixture(t *testing.T, marked string) fixture {
	dir := t.TempDir()
	f := fixture{t, Job{Fix: dir + "/fix.patch", Source: dir + "/tree", Folder: dir + "/own", CVE: testCVE}}
	before, after := versions(marked)
	f.write(f.Fix, udiff.Unified("a/"+testFile, "b/"+testFile, before, after))
	for file, content := range map[string]string{
		"debian/changelog":          "nginx (1.0-1) trixie; urgency=low\n",
		servers["nginx"].configured: "",
		"honeyfarm/ngx_honeyfarm_rejection.h": "int ngx_honeyfarm_rejected(ngx_http_request_t *, const char *, int);\n" +
			"int ngx_honeyfarm_rejected_connection(ngx_connection_t *, const char *);\n",
		"src/core/server.h": header,
		testFile:            after,
	} {
		f.write(filepath.Join(f.Source, file), content)
	}
	return f
}

func (f fixture) run(name string, args ...string) {
	f.Helper()
	command := exec.Command(name, args...)
	command.Dir = f.Source
	if output, err := command.CombinedOutput(); err != nil {
		f.Fatalf("%s: %v\n%s", name, err, output)
	}
}

// build applies the folder's series as the package build does, compiles the file, and returns it with each hook shortened.
func (f fixture) build() string {
	f.Helper()
	for _, patch := range strings.Fields(f.read(f.Folder, "nginx/series")) {
		f.run("patch", "-p1", "--fuzz=0", "--input", filepath.Join(f.Folder, "nginx", patch))
	}
	f.run("cc", "-fsyntax-only", "-Wall", "-Werror", "-Isrc/core", "-Ihoneyfarm", testFile)
	short := strings.NewReplacer("ngx_honeyfarm_rejected", "HOOK", `"`+testCVE+`", `, "").Replace(f.read(f.Source, testFile))
	return strings.Join(strings.Fields(short), " ")
}

func (f fixture) mustWrite() {
	f.Helper()
	if result, err := New(f.Job); err != nil {
		f.Fatal(err, result.Findings)
	}
}

func (f fixture) mustRefuse(words string) {
	f.Helper()
	result, err := New(f.Job)
	if err == nil {
		f.Fatalf("wrote a patch: %v", result.Findings)
	}
	if said := strings.Join(append(result.Findings, err.Error()), "\n"); !strings.Contains(said, words) {
		f.Errorf("said %q, want %q", said, words)
	}
}
