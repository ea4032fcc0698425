package authoring

import (
	"fmt"
	"regexp"
	"strings"
)

// server is what differs between the source packages.
type server struct {
	// name is the server's name in a catalogue entry.
	name                string
	request, connection quarry
	// configured is a header that configuring the tree writes, and configure the command that does so.
	configured, configure string
	// includes are patterns for the header folders, below the tree unless absolute.
	includes []string
	defines  []string
	// header declares the hook. It is in the tree's honeyfarm folder.
	header string
	// hook formats a call from the request, the CVE and the status.
	hook string
	// connectionHook formats a call from the connection and the CVE.
	connectionHook string
	// backends matches "file:function" where a backend's answer is read.
	backends *regexp.Regexp
	// tooEarly, if set, matches "file:function" where a request's head is half read, so that only its connection counts.
	tooEarly *regexp.Regexp
	// noRequests, if set, matches the files that know nothing of HTTP, where no hook is declared.
	noRequests *regexp.Regexp
}

const autotools = "dh_autoreconf && debian/rules override_dh_auto_configure"

var servers = map[string]*server{
	"nginx": {
		name:       "nginx",
		request:    requestOf("ngx_http_request_s"),
		connection: connectionOf("ngx_connection_s"),
		configured: "debian/build-bin/objs/ngx_auto_config.h",
		configure:  "debian/rules config.arch.bin",
		includes: []string{
			"debian/build-bin/objs", "honeyfarm", "src/core", "src/event", "src/event/*", "src/os/unix",
			"src/http", "src/http/*", "src/mail", "src/stream", "/usr/include/libxml2",
		},
		// The parser cannot expand the macros of the kernel's BPF header.
		defines:        []string{"-DNGX_HAVE_BPF=0", "-DNGX_QUIC_BPF=0"},
		header:         "ngx_honeyfarm_rejection.h",
		hook:           "ngx_honeyfarm_rejected(%[1]s, %[2]q, %[3]d)",
		connectionHook: "ngx_honeyfarm_rejected_connection(%s, %q)",
		noRequests:     regexp.MustCompile(`^src/(core|event|mail|os|stream)/`),
		backends: regexp.MustCompile(`:ngx_http_(parse_status_line|upstream_(process|rewrite|copy)_.*|` +
			`(proxy|fastcgi|scgi|uwsgi|grpc|memcached)_(process_.*|parse_.*|(.*_)?(input_|copy_|chunked_|buffered_)filter|filter))$`),
	},
	"apache2": {
		name:       "apache",
		request:    requestOf("request_rec"),
		connection: connectionOf("conn_rec"),
		configured: "include/ap_config_auto.h",
		configure:  autotools,
		includes: []string{
			"honeyfarm", "include", "os/unix", "server", "modules/*", "modules/arch/unix", "modules/dav/main",
			"/usr/include/apr-1.0", "/usr/include/libxml2", "/usr/include/lua5.*",
		},
		defines:        []string{"-DLINUX", "-D_REENTRANT", "-D_GNU_SOURCE", `-DPLATFORM="Debian"`, `-DBUILD_DATETIME=""`},
		header:         "rejection.h",
		hook:           "honeyfarm_rejected(%[1]s, %[2]q, %[3]d)",
		connectionHook: "honeyfarm_rejected_connection(%s, %q)",
		backends: regexp.MustCompile(`^modules/proxy/(ajp_.*|.*:.*(response|read_headers|dispatch|getrc|ftp_handler).*)$|` +
			`^modules/http2/h2_proxy|:(ap_scan_script_header|validate_status_line)`),
		tooEarly: regexp.MustCompile(`^server/protocol\.c:(read_request_line|ap_get_mime_headers_core|table_do_fn_check_lengths|ap_f?r?getline.*)$`),
	},
	"lighttpd": {
		name:           "lighttpd",
		request:        requestOf("request_st"),
		connection:     connectionOf("connection"),
		configured:     "config.h",
		configure:      autotools,
		includes:       []string{"honeyfarm", ".", "src", "/usr/include/libxml2", "/usr/include/lua5.*"},
		defines:        []string{"-DHAVE_CONFIG_H", "-D_DEFAULT_SOURCE", `-DLIBRARY_DIR=""`, `-DSBIN_DIR=""`},
		header:         "rejection.h",
		hook:           "honeyfarm_rejected(%[1]s, %[2]q)",
		connectionHook: "honeyfarm_rejected_connection(%s, %q)",
		backends:       regexp.MustCompile(`:(http_response_(read|parse_headers|process_headers|check_1xx)|http_chunk_decode.*|.*recv_(parse|response).*)$`),
	},
}

// include is the directive that declares the hook in a file of the tree.
func (s *server) include(file string) string {
	if s.name == "nginx" {
		return fmt.Sprintf("#include <%s>", s.header)
	}
	return fmt.Sprintf(`#include "%shoneyfarm/%s"`, strings.Repeat("../", strings.Count(file, "/")), s.header)
}
