package signature

import (
	"fmt"
	"hash/crc32"
	"io"
	"slices"
	"strings"
)

// Formats holds the writer of each format. With Blocks, a rule refuses a request, and otherwise only logs it.
var Formats = map[string]func(io.Writer, []Rule){"haproxy": writeHAProxy, "modsecurity": writeModSecurity, "suricata": writeSuricata}

// numbers gives each rule a number in a range that the tools leave to local rules. It stays the same from one export to the next.
func numbers(rules []Rule, first, count uint32) []uint32 {
	taken := make([]uint32, len(rules))
	for i, rule := range rules {
		number := crc32.ChecksumIEEE([]byte(rule.ID)) % count
		for slices.Contains(taken[:i], first+number) {
			number = (number + 1) % count
		}
		taken[i] = first + number
	}
	return taken
}

func (r Rule) title() string { return fmt.Sprintf("honeyfarm %s %s", r.ID, r.Cause) }

// HAProxyRules is what a frontend needs in order to use the file.
const HAProxyRules = `option http-buffer-request
http-request set-var-fmt(txn.honeyfarm) "%[method] %[pathq]\r\n%[req.hdrs]%[req.body]"
http-request deny if { var(txn.honeyfarm) -m reg -f /etc/haproxy/honeyfarm.acl }
`

// headerPattern matches a header among lines that end in CRLF.
func (t Term) headerPattern(lineStart string) string {
	return t.valuePattern("\r\n", lineStart+`(?i:`+escape(t.Field)+`)\x3a\x20`, `\r`)
}

func writeHAProxy(out io.Writer, rules []Rule) {
	fmt.Fprintln(out, "# Signatures from honeyfarm. Use them in a frontend of mode http:")
	for line := range strings.Lines(HAProxyRules) {
		fmt.Fprint(out, "#   ", line)
	}
	const headLines = `(?:[^\r]+\r\n)+`
	for _, rule := range rules {
		pattern := "^"
		for _, term := range rule.Terms {
			switch term.Field {
			case Method:
				pattern += "(?=" + term.valuePattern(" ", "", `\x20`) + ")"
			case Path:
				pattern += "(?=" + term.valuePattern("?\r", `\S+\x20`, `[?\r]`) + ")"
			case Query:
				pattern += "(?=" + term.valuePattern("\r", `[^?\r]+\?`, `\r`) + ")"
			case Body:
				pattern += "(?=" + term.valuePattern("", headLines+`\r\n`, `\z`) + ")"
			default:
				pattern += "(?=" + term.headerPattern(headLines) + ")"
			}
		}
		fmt.Fprintf(out, "# %s\n%s\n", rule.title(), pattern)
	}
}

func writeModSecurity(out io.Writer, rules []Rule) {
	const firstID = 70000
	fmt.Fprintln(out, "# Signatures from honeyfarm. Those of bodies need SecRequestBodyAccess On.")
	fmt.Fprintf(out, "SecAction \"id:%d,phase:1,pass,nolog,ctl:forceRequestBodyVariable=On\"\n", firstID)
	for i, number := range numbers(rules, firstID+1, 20000) {
		rule, action := rules[i], "pass"
		if rule.Blocks {
			action = "deny,status:403"
		}
		for n, term := range rule.Terms {
			variable, pattern := "REQUEST_HEADERS:"+term.Field, term.valuePattern("", "^", `\z`)
			switch term.Field {
			case Method:
				variable = "REQUEST_METHOD"
			case Path:
				variable, pattern = "REQUEST_URI_RAW", term.valuePattern("?", "^(?=/)", `(?:\?|\z)`)
			case Query:
				variable = "QUERY_STRING"
			case Body:
				variable = "REQUEST_BODY"
			}
			actions := "t:none"
			if n == 0 {
				actions = fmt.Sprintf("id:%d,phase:2,%s,log,msg:'%s',t:none", number, action, rule.title())
			}
			if n < len(rule.Terms)-1 {
				actions += ",chain"
			}
			fmt.Fprintf(out, "SecRule %s \"@rx %s\" \"%s\"\n", variable, pattern, actions)
		}
	}
}

func writeSuricata(out io.Writer, rules []Rule) {
	fmt.Fprintln(out, "# Signatures from honeyfarm. Suricata sees only requests that are not encrypted.")
	for i, number := range numbers(rules, 1900000, 100000) {
		rule, action := rules[i], "alert"
		if rule.Blocks {
			action = "drop"
		}
		// Suricata takes each buffer once.
		var buffers []string
		patterns := map[string]string{}
		for _, term := range rule.Terms {
			buffer, pattern := "http.header.raw", term.headerPattern(`(?:^|\n)`)
			switch term.Field {
			case Method:
				buffer, pattern = "http.method", term.valuePattern("", "^", `\z`)
			case Path:
				buffer, pattern = "http.uri.raw", term.valuePattern("?", `^(?=\x2f)`, `(?:\?|\z)`)
			case Query:
				buffer, pattern = "http.uri.raw", term.valuePattern("", `^[^?]*\?`, `\z`)
			case Body:
				buffer, pattern = "http.request_body", term.valuePattern("", "^", `\z`)
			}
			if patterns[buffer] == "" {
				buffers = append(buffers, buffer)
			}
			patterns[buffer] += fmt.Sprintf(` pcre:"/%s/";`, pattern)
		}
		fmt.Fprintf(out, `%s http any any -> any any (msg:"%s"; flow:established,to_server;`, action, rule.title())
		for _, buffer := range buffers {
			fmt.Fprintf(out, " %s;%s", buffer, patterns[buffer])
		}
		fmt.Fprintf(out, " classtype:web-application-attack; sid:%d; rev:1;)\n", number)
	}
}
