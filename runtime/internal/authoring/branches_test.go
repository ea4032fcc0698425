package authoring

import (
	"os"
	"strings"
	"testing"
)

func handler(body string) string {
	return "int handle(ngx_http_request_t *r)\n{\n" + body + "\n    return NGX_OK;\n}"
}

const sizeCheck = `+    if (r->size > 9) {
+        return NGX_HTTP_FORBIDDEN;
+    }`

func TestHooksWhereTheFixRefuses(t *testing.T) {
	for name, c := range map[string]struct{ source, want string }{
		"new check": {handler(sizeCheck), "if (r->size > 9) { HOOK(r, 403); return"},
		"no braces": {handler(`+    if (r->size > 9)
+        return NGX_ERROR;
+    else
+        r->size++;`), "{ HOOK(r, 0); return NGX_ERROR; } else"},
		"else": {handler(`+    if (r->size < 9) {
+        r->size++;
+    } else {
+        r->status = 413;
+    }`), "else { HOOK(r, 413); r->status"},
		"macro first": {handler(`+    if (r->size > 9) { /* } */
+        ngx_log_error(1, "client sent } too much");
+        return NGX_ERROR;
+    }`), "/* } */ HOOK(r, 0); ngx_log_error"},
		"wider condition": {handler(`-    if (r->uri == NULL) {
+    if (r->uri == NULL || r->uri[0] == '|') {
        return NGX_HTTP_BAD_REQUEST;
    }`), "if (r->uri == NULL || (r->uri[0] == '|' && HOOK(r, 400))) { return"},
		"wider inner condition": {handler(`-    if (r->uri && r->size > 9) {
+    if (r->uri && (r->size > 9 || r->size < 0)) {
        return NGX_HTTP_BAD_REQUEST;
    }`), "(r->size > 9 || (r->size < 0 && HOOK(r, 400)))) { return"},
		"repair becomes refusal": {handler(`    if (r->size > 9) {
-        r->size = 9;
+        return NGX_HTTP_BAD_REQUEST;
    }`), "{ HOOK(r, 400); return"},
		"after a like check": {handler(`    if (r->size < 0) {
+        return NGX_HTTP_FORBIDDEN;
+    }
+    if (r->size > 9) {
        return NGX_HTTP_FORBIDDEN;
    }`), "r->size > 9) { HOOK(r, 403);"},
		"goto": {`int handle(ngx_http_request_t *r)
{
+    if (r->size > 9) {
+        goto out;
+    }
    return NGX_OK;
+out:
+    return NGX_HTTP_FORBIDDEN;
}`, "HOOK(r, 403); goto out;"},
		"case": {handler(`    switch (r->size) {
    case 1:
        break;
+    default:
+        return NGX_HTTP_BAD_REQUEST;
    }`), "default: HOOK(r, 400); return"},
		"local": {`int handle(int size)
{
    ngx_http_request_t *unset, *found;
    found = lookup();
+    if (size > 9) {
+        return NGX_ERROR;
+    }
    unset = found;
    return unset->size;
}`, "HOOK(found, 0)"},
		"member path": {`int handle(connection_t *c)
{
    record("", c->state.stream);
+    if (c->size > 9) {
+        return NGX_ERROR;
+    }
    return NGX_OK;
}`, "HOOK(c && c->state.stream ? c->state.stream->request : NULL, 0)"},
		"caller of a helper without a request": {`+static int fits(int size)
+{
+    if (size > 9) {
+        return NGX_ERROR;
+    }
+    return NGX_OK;
+}
` + handler(`+    if (fits(r->size) != NGX_OK) {
+        return NGX_ERROR;
+    }`), "!= NGX_OK) { HOOK(r, 0);"},
		"helper with a request, and not its caller": {`+static int check_size(ngx_http_request_t *r)
+{
` + sizeCheck + `
+    return NGX_OK;
+}
` + handler(`+    if (check_size(r) != NGX_OK) {
+        return NGX_ERROR;
+    }`), "> 9) { HOOK(r, 403);"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, c.source)
			f.mustWrite()
			if got := f.build(); !strings.Contains(got, c.want) || strings.Count(got, "HOOK") != 1 {
				t.Errorf("want one hook, as in %q:\n%s", c.want, got)
			}
		})
	}
}

func TestHooksTheConnectionWhereThereIsNoRequest(t *testing.T) {
	for parameter, want := range map[string]string{
		"ngx_connection_t *c":              `{ HOOK_connection(c, "` + testCVE + `"); return`,
		"session_t *s":                     `{ HOOK_connection(s ? s->connection : NULL, "` + testCVE + `"); return`,
		"stream_t *s, ngx_connection_t *c": `{ (s && s->request ? HOOK(s->request, 403) : HOOK_connection(c, "` + testCVE + `")); return`,
	} {
		f := newFixture(t, "int handle("+parameter+", int size)\n{\n"+strings.ReplaceAll(sizeCheck, "r->", "")+"\n    return NGX_OK;\n}")
		f.mustWrite()
		if got := f.build(); !strings.Contains(got, want) {
			t.Errorf("want %q:\n%s", want, got)
		}
	}
}

func TestLeavesWhatIsNotTheClientsFault(t *testing.T) {
	for name, c := range map[string]struct{ source, want string }{
		"repair": {handler(`+    if (r->size > 9) {
+        r->size = 9;
+    }`), "rejects no request"},
		"early success": {handler(`+    if (r->size == 0) {
+        ngx_log_error(1, "client sent nothing");
+        return NGX_OK;
+    }`), "rejects no request"},
		"moved check": {handler(`-    if (r->size > 9) {
-        return NGX_ERROR;
-    }
+    if (r->uri) {
+        if (r->size > 9) {
+            return NGX_ERROR;
+        }
+    }`), "rejects no request"},
		"inactive code": {handler("    r->size++;\n+#if 0\n" + sizeCheck + "\n+#endif"), "rejects no request"},
		"allocation": {handler(`+    r->uri = ngx_palloc(r->size);
+    if (r->uri == NULL) {
+        return NGX_HTTP_BAD_REQUEST;
+    }`), "an allocation failed"},
		"allocation, constant first": {handler(`+    r->uri = ngx_palloc(r->size);
+    if (NULL == r->uri)
+        return NGX_ERROR;`), "an allocation failed"},
		"allocation in the condition": {handler(`+    if (!(r->uri = ngx_palloc(9))) {
+        return NGX_ERROR;
+    }`), "an allocation failed"},
		"backend's status": {handler(`+    if (r->size > 9) {
+        return NGX_HTTP_BAD_GATEWAY;
+    }`), "a backend's"},
		"backend's message": {handler(`+    if (r->size > 9) {
+        ngx_log_error(1, "upstream sent too much");
+        return NGX_ERROR;
+    }`), "a backend's"},
		"backend's parser": {strings.Replace(handler(sizeCheck), "handle", "ngx_http_proxy_process_header", 1), "a backend's"},
		"system call": {handler(`+    if (r->size < 0) {
+        ngx_log_error(ngx_errno, "read() failed");
+        return NGX_ERROR;
+    }`), "a system call failed"},
		"callee": {handler(`+    if (send_all(r->size) != NGX_OK) {
+        return NGX_ERROR;
+    }`), "another function's failure"},
		"stored failure": {handler(`+    if (r->status) {
+        return NGX_ERROR;
+    }`), "another function's failure"},
		"no request": {"int handle(int size)\n{\n+    if (size > 9)\n+        return NGX_ERROR;\n    return NGX_OK;\n}", "no request or connection is in reach"},
		"stream that is not current": {`int handle(connection_t *c)
{
+    if (c->size > 9) {
+        return NGX_ERROR;
+    }
    return NGX_OK;
}`, "no request or connection is in reach"},
		"assignment that a goto skips": {`int handle(int size)
{
    ngx_http_request_t *r;
    if (size < 0)
        goto next;
    r = lookup();
next:
+    if (size > 9) {
+        return NGX_ERROR;
+    }
    return NGX_OK;
}`, "no request or connection is in reach"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, c.source)
			f.mustRefuse(c.want)
			if _, err := os.Stat(f.Folder); err == nil {
				t.Error("made the folder")
			}
		})
	}
}
