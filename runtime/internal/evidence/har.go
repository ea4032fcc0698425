package evidence

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"fmt"
	"io"
	"net/url"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"honeyfarm/internal/event"
	"honeyfarm/internal/text"
)

type object = map[string]any

// WriteHAR writes the requests and answers as an HTTP Archive 1.2.
func (s *Story) WriteHAR(out io.Writer) error {
	// The entries are encoded one at a time, to take little memory.
	_, err := fmt.Fprintf(out, `{"log":{"version":"1.2","creator":{"name":"honeyfarm","version":"1"},"comment":%q,"entries":[`, s.title())
	separator := "\n"
	for _, x := range s.Exchanges {
		if err != nil || x.Request == nil || len(x.Request.Head) == 0 {
			continue
		}
		response := cmp.Or(x.Response, &Message{Time: x.Request.End, End: x.Request.End})
		send, wait := milliseconds(x.Request.Time, x.Request.End), milliseconds(x.Request.End, response.Time)
		receive := milliseconds(response.Time, response.End)
		_, err = io.WriteString(out, separator)
		separator, err = ",", cmp.Or(err, text.WriteJSON(out, object{
			"startedDateTime": x.Request.Time.UTC(),
			"time":            send + wait + receive,
			"connection":      x.Request.Connection,
			"request":         harRequest(x.Request, cmp.Or(s.attacks[x.Request.Connection], &event.Event{})),
			"response":        harResponse(response),
			"cache":           object{},
			"timings":         object{"send": send, "wait": wait, "receive": receive},
		}))
	}
	if err == nil {
		_, err = io.WriteString(out, "]}}\n")
	}
	return err
}

func (s *Story) title() string {
	if s.Revealed {
		return "honeyfarm session " + s.ID + ", credentials revealed"
	}
	return "honeyfarm session " + s.ID + ", credentials masked"
}

func milliseconds(from, to time.Time) float64 {
	return float64(max(to.Sub(from), 0).Microseconds()) / 1000
}

func harMessage(m *Message) object {
	return object{"headers": m.Headers(), "cookies": []Header{}, "headersSize": len(m.Head), "bodySize": m.Size - len(m.Head)}
}

func harContent(m *Message) object {
	content := object{"mimeType": valueOf(m.Headers(), "Content-Type"), "size": len(m.Body)}
	if utf8.Valid(m.Body) && !bytes.ContainsFunc(m.Body, func(r rune) bool { return !unicode.IsPrint(r) && !unicode.IsSpace(r) }) {
		content["text"] = string(m.Body)
	} else {
		content["text"], content["encoding"] = base64.StdEncoding.EncodeToString(m.Body), "base64"
	}
	return content
}

func harRequest(m *Message, attack *event.Event) object {
	method, rest, _ := strings.Cut(m.Line(), " ")
	space := strings.LastIndexByte(rest, ' ')
	target, version := rest[:max(space, 0)], rest[space+1:]
	query := []Header{}
	if _, pairs, found := strings.Cut(target, "?"); found {
		for pair := range strings.SplitSeq(pairs, "&") {
			name, value, _ := strings.Cut(pair, "=")
			query = append(query, Header{name, value})
		}
	}
	// The scheme is never the client's, so that no viewer makes a javascript: link of it.
	origin := url.URL{Scheme: "http", Host: cmp.Or(valueOf(m.Headers(), "Host"), "unknown.invalid")}
	if attack.URL.Scheme == "https" {
		origin.Scheme = "https"
	}
	request := harMessage(m)
	request["method"], request["httpVersion"], request["queryString"] = method, version, query
	request["url"] = origin.String() + "/" + strings.TrimPrefix(target, "/")
	if len(m.Body) > 0 {
		content := harContent(m)
		posted := object{"mimeType": content["mimeType"], "text": content["text"]}
		if encoding, encoded := content["encoding"]; encoded {
			posted["_encoding"] = encoding
		}
		request["postData"] = posted
	}
	return request
}

func harResponse(m *Message) object {
	version, rest, _ := strings.Cut(m.Line(), " ")
	_, phrase, _ := strings.Cut(rest, " ")
	response := harMessage(m)
	response["status"], response["statusText"], response["httpVersion"] = m.Status(), phrase, version
	response["content"], response["redirectURL"] = harContent(m), valueOf(m.Headers(), "Location")
	return response
}
