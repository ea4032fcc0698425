package signature

import (
	"regexp"
	"slices"
	"strings"
)

var (
	// secretHeaders and secretWords are parts of the names under which credentials travel.
	secretHeaders = strings.Fields("auth cookie referer token secret key pass sess csrf xsrf signature credential jwt")
	secretWords   = strings.Fields("pass pwd pin token secret key auth sess sid cookie csrf xsrf nonce card cvv otp code sig credential jwt")
	// secretValue finds the value after such a name in a query, a form of either encoding, JSON or XML.
	secretValue = regexp.MustCompile(`(?i)(?:` + strings.Join(secretWords, "|") + `)[\w\-\[\]%]{0,40}(?:"\r\n\r\n([^\r]*)|"\s*:\s*"((?:[^"\\]|\\.)*)|"\s*:\s*(\d+)|=([^&]*)|>([^<]*))`)
	// jsonValue finds strings and numbers. A string's second group says that it is a key.
	jsonValue = regexp.MustCompile(`"((?:[^"\\]|\\.)*)"?(\s*:)?|([^"{}\[\]:,\s]+)`)
)

// public are the fields whose values say nothing of one user.
var public = []string{
	Method, "host", "user-agent", "accept", "accept-encoding", "accept-language", "accept-charset", "cache-control", "pragma", "priority",
	"sec-fetch-site", "sec-fetch-mode", "sec-fetch-dest", "sec-fetch-user", "upgrade-insecure-requests", "x-forwarded-proto", "te",
}

func hasAny(text string, words []string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(text, word) })
}

func isSecretName(header string) bool {
	return header[0] != ':' && !slices.Contains(public, header) && hasAny(header, secretHeaders)
}

// span is a stretch of a field's value.
type span struct{ start, end int }

// isName reports whether a word is likelier to be a name that the site chose than a value that it handed out.
func isName(word string) bool {
	digits, upper := strings.ContainsAny(word, "0123456789"), word != strings.ToLower(word)
	return !strings.ContainsAny(word, "@=") && !strings.Contains(word, "%40") && (len(word) < 8 || len(word) <= 40 && !digits && (!upper || len(word) < 16))
}

func split(value, separator string, each func(start int, item string)) {
	start := 0
	for item := range strings.SplitSeq(value, separator) {
		each(start, item)
		start += len(item) + len(separator)
	}
}

// pairs finds the values of a list of name=value, and whatever else in it is no name.
func pairs(value, separator string) (spans []span) {
	split(value, separator, func(start int, item string) {
		name, _, found := strings.Cut(item, "=")
		if name = strings.TrimLeft(name, " "); found && isName(name) && Encoded.holds(name) {
			spans = append(spans, span{start + strings.IndexByte(item, '=') + 1, start + len(item)})
		} else {
			spans = append(spans, span{start, start + len(item)})
		}
	})
	return spans
}

// personal finds all of a field that may differ from one user to the next.
func (f Field) personal() (spans []span) {
	const publicMax = 300
	switch {
	case slices.Contains(public, f.Name) && len(f.Value) <= publicMax:
	case f.Name == "content-type":
		if parameters := strings.IndexByte(f.Value, ';'); parameters >= 0 {
			spans = append(spans, span{parameters + 1, len(f.Value)})
		}
	case f.Name == Path:
		split(f.Value, "/", func(start int, segment string) {
			if !isName(segment) {
				spans = append(spans, span{start, start + len(segment)})
			}
		})
	case f.Name == "cookie":
		return pairs(f.Value, ";")
	case f.Name == Body && strings.HasPrefix(f.Value, "{") && Text.holds(f.Value):
		for _, at := range jsonValue.FindAllStringSubmatchIndex(f.Value, -1) {
			if at[6] >= 0 {
				spans = append(spans, span{at[6], at[7]})
			} else if at[4] < 0 || !isName(f.Value[at[2]:at[3]]) {
				spans = append(spans, span{at[2], at[3]})
			}
		}
	case f.Name == Query, f.Name == Body && Text.holds(f.Value) && !strings.ContainsAny(f.Value, " \n"):
		return pairs(f.Value, "&")
	default:
		spans = append(spans, span{0, len(f.Value)})
	}
	return spans
}

// secret finds what is a credential by its name or its place.
func (f Field) secret() (spans []span) {
	switch {
	case (f.Name == Query || f.Name == Body) && hasAny(strings.ToLower(f.Value), secretWords):
		for _, at := range secretValue.FindAllStringSubmatchIndex(f.Value, -1) {
			group := 2 + slices.IndexFunc(at[2:], func(offset int) bool { return offset >= 0 })
			spans = append(spans, span{at[group], at[group+1]})
		}
	case strings.HasSuffix(f.Name, "authorization"):
		// The scheme decides which code reads the rest.
		scheme := strings.IndexByte(f.Value[:min(len(f.Value), len("Negotiate "))], ' ')
		spans = append(spans, span{scheme + 1, len(f.Value)})
	case f.Name == Path || isSecretName(f.Name):
		return f.personal()
	}
	return spans
}

// appendBlanked appends the field's value, with other letters and digits in these spans.
func (f Field) appendBlanked(to []byte, spans []span) []byte {
	to = append(to, f.Value...)
	value := to[len(to)-len(f.Value):]
	for _, s := range spans {
		for at := s.start; at < s.end; at++ {
			switch b := value[at]; {
			case b == '%' && at+2 < s.end && f.Name == Path:
				// An escape in a path must stay one, or the server refuses the request.
				at += 2
			case b >= '0' && b <= '9':
				value[at] = '7'
			case b|0x20 >= 'a' && b|0x20 <= 'z':
				value[at] = 'a'
			case b >= 0x80:
				value[at] = 0xaa
			}
		}
	}
	return to
}

func (r Request) blank(find func(Field) []span) Request {
	blanked := slices.Clone(r)
	for i, field := range r {
		if spans := find(field); len(spans) > 0 {
			blanked[i].Value = string(field.appendBlanked(nil, spans))
		}
	}
	return blanked
}

// WithoutSecrets returns the request with credentials of the same length and punctuation in place of its own.
func (r Request) WithoutSecrets() Request { return r.blank(Field.secret) }

// Anonymous does the same to every value that may be one user's.
func (r Request) Anonymous() Request { return r.blank(Field.personal) }

// Payload returns what PayL models: the start of the request, with no credential.
func (r Request) Payload() []byte {
	const payloadMax = 4096
	payload := make([]byte, 0, 256)
	for _, field := range r {
		if room := payloadMax - len(payload); room > 0 && !isSecretName(field.Name) {
			field.Value = field.Value[:min(len(field.Value), room)]
			payload = append(field.appendBlanked(payload, field.secret()), '\n')
		}
	}
	return payload
}
