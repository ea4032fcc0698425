package mask

import (
	"bytes"
	"slices"
	"strings"
)

// maxName is the length of the longest word that is taken for a name.
const maxName = 64

var (
	// A name stands for a credential if it holds one of secretParts, or has one of secretWords between separators.
	secretParts = []string{"password", "passwd", "passphrase", "secret", "token", "apikey", "credential", "sessid", "sessionid", "authorization", "cookie"}
	secretWords = []string{"pass", "pwd", "pw", "auth", "key", "session", "sid", "sig", "signature", "jwt", "otp", "pin"}
	// These programs take a password as -p.
	passwordPrograms = []string{"mysql", "mysqldump", "mariadb", "sshpass"}
)

// scanner reads data, and writes stars into masked. Its methods return where reading goes on.
type scanner struct {
	data, masked []byte
	// takesPassword says that one of passwordPrograms has been named, and has not had its -p yet.
	takesPassword bool
}

func inName(c byte) bool {
	return 'a' <= c|0x20 && c|0x20 <= 'z' || '0' <= c && c <= '9' || c == '_' || c == '-'
}

func oneOf(set string) func(byte) bool {
	return func(c byte) bool { return strings.IndexByte(set, c) >= 0 }
}

func noneOf(set string) func(byte) bool {
	return func(c byte) bool { return strings.IndexByte(set, c) < 0 }
}

var (
	blank     = oneOf(" \t")
	gap       = oneOf(" \t\x00")
	afterName = oneOf(`:=>"'\]%`)
	inLine    = noneOf("\r\n\x00")
	inWord    = noneOf(" \t\r\n\x00&;\"'")
)

func (s *scanner) while(at int, holds func(byte) bool) int {
	for at < len(s.data) && holds(s.data[at]) {
		at++
	}
	return at
}

func (s *scanner) has(at int, text string) bool {
	return at >= 0 && at+len(text) <= len(s.data) && bytes.EqualFold(s.data[at:at+len(text)], []byte(text))
}

func (s *scanner) hide(from, to int) int {
	for i := from; i < to; i++ {
		if c := s.data[i]; c != '\r' && c != '\n' {
			s.masked[i] = '*'
		}
	}
	return to
}

func isSecret(name string) bool {
	for word := range strings.FieldsFuncSeq(name, func(r rune) bool { return r == '_' || r == '-' }) {
		if slices.Contains(secretWords, strings.TrimRight(word, "0123456789")) {
			return true
		}
	}
	return slices.ContainsFunc(secretParts, func(part string) bool { return strings.Contains(name, part) })
}

// name hides whatever credential the word from start to end announces.
func (s *scanner) name(start, end int) int {
	if s.takesPassword && s.has(start, "-p") && s.data[start+1] == 'p' {
		s.takesPassword = false
		return s.value(s.while(start+2, gap), inWord)
	}
	if slices.Contains(passwordPrograms, string(s.data[start:end])) {
		s.takesPassword = true
	}
	// Most words are prose, which the next character gives away.
	next := s.while(end, blank)
	if end-start > maxName || s.data[start] != '-' && s.data[end-1] != '-' && (next == len(s.data) || !afterName(s.data[next])) {
		return end
	}
	name := strings.ToLower(string(s.data[start:end]))
	switch {
	case s.has(end, "://"):
		return s.userInfo(end + 3)
	case (name == "authorization" || name == "proxy-authorization") && s.has(end, ":"):
		return s.authorization(s.while(end+1, blank))
	case (name == "cookie" || name == "set-cookie") && s.has(end, ":"):
		return s.cookies(s.while(end+1, blank), name == "cookie")
	case strings.HasSuffix(name, "_authorization") && s.has(end, "=") && end+1 < len(s.data) && inName(s.data[end+1]):
		return s.authorization(end + 1)
	case name == "key-----" && s.has(start-len("private "), "private "):
		return s.privateKey(start, end)
	case name == "-u" || name == "--user" || name == "--proxy-user":
		user := s.while(s.while(end, oneOf(" \x00=\"'")), noneOf(" \t\r\n\x00:=\"'"))
		if s.has(user, ":") {
			return s.value(user+1, inWord)
		}
		return user
	case isSecret(name) && !s.has(start-1, "/"):
		return s.named(start, end)
	}
	return end
}

// named hides the value that follows a credential's name in a form, JSON, XML, a header or a command.
func (s *scanner) named(start, end int) int {
	switch {
	case s.has(start-1, "<") && s.has(end, ">"):
		return s.hide(end+1, s.while(end+1, noneOf("<\r\n")))
	case s.has(start-len(`name="`), `name="`) && s.has(end, "\"\r\n\r\n"):
		return s.hide(end+5, s.while(end+5, inLine))
	case s.has(start, "--") && s.while(end, gap) > end:
		return s.value(s.while(end, gap), inWord)
	}
	// The name may be in quotes or brackets, which may be escaped.
	at := s.while(end, oneOf(`"'\]`))
	if s.has(at, "%5d") {
		at += 3
	}
	quoted := at > end
	switch at = s.while(at, blank); {
	case s.has(at, "=>"):
		return s.value(s.while(at+2, blank), inWord)
	case s.has(at, "=") && s.has(at-1, " "):
		return s.value(s.while(at+1, blank), inWord)
	case s.has(at, "="):
		return s.value(at+1, noneOf(" \t\r\n\x00&"))
	case s.has(at, "%3d"):
		return s.value(at+3, inWord)
	case quoted && (s.has(at, ":") || s.has(at, ",") && s.has(start-len("('"), "(")):
		return s.value(s.while(at+1, blank), noneOf(" \t\r\n\x00,}"))
	case s.has(at, ":"):
		return s.value(s.while(at+1, blank), inLine)
	}
	return end
}

// isAttack spares a Shellshock trigger, which is what an analyst came to read.
func (s *scanner) isAttack(at int) bool { return s.has(at, "() {") }

// value hides a quoted string, or else the bytes that belong.
func (s *scanner) value(at int, belongs func(byte) bool) int {
	if s.isAttack(at) || s.has(at, "{") {
		return at
	}
	// After a NUL comes one of a command's arguments, which may hold spaces.
	if s.has(at-1, "\x00") {
		return s.hide(at, s.while(at, inLine))
	}
	if !s.has(at, `"`) && !s.has(at, `'`) {
		return s.hide(at, s.while(at, belongs))
	}
	end := at + 1
	for ; end < len(s.data) && s.data[end] != s.data[at] && inLine(s.data[end]); end++ {
		if s.data[end] == '\\' && end+1 < len(s.data) {
			end++
		}
	}
	return s.hide(at+1, end)
}

// userInfo hides the password in a URL's authority.
func (s *scanner) userInfo(at int) int {
	authority := s.data[at:s.while(at, noneOf("/? \t\r\n\x00"))]
	if colon, sign := bytes.IndexByte(authority, ':'), bytes.LastIndexByte(authority, '@'); 0 <= colon && colon < sign {
		return s.hide(at+colon+1, at+sign)
	}
	return at
}

// authorization hides all but the scheme.
func (s *scanner) authorization(at int) int {
	if s.isAttack(at) {
		return at
	}
	if scheme := s.while(at, inName); s.has(scheme, " ") {
		at = scheme + 1
	}
	return s.hide(at, s.while(at, inLine))
}

// cookies hides all but the names. After the first pair of a Set-Cookie come only attributes.
func (s *scanner) cookies(at int, several bool) int {
	for !s.isAttack(at) {
		if name := s.while(at, noneOf("=;\r\n\x00")); s.has(name, "=") {
			at = name + 1
		}
		if at = s.hide(at, s.while(at, noneOf(";\r\n\x00"))); !several || !s.has(at, ";") {
			break
		}
		at++
	}
	return at
}

// privateKey hides a PEM block's body, given the last word of its first or last line.
func (s *scanner) privateKey(start, end int) int {
	line := s.data[max(0, start-maxName):start]
	if bytes.LastIndex(line, []byte("BEGIN")) <= bytes.LastIndex(line, []byte("-END")) {
		return end
	}
	length := bytes.Index(s.data[end:], []byte("-----END"))
	if length < 0 {
		length = len(s.data) - end
	}
	return s.hide(end, end+length)
}
