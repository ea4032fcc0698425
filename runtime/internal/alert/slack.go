package alert

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"honeyfarm/internal/text"
)

// maxSlackField is half of what Slack takes in a section's field.
const maxSlackField = 1000

// Slack asks for the first three. The rest keep a client's words from becoming a link in a program that makes its own.
var slackText = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "://", "[:]//")

// slack writes a message for an incoming webhook. What a client wrote goes only into blocks of plain text.
func (m message) slack() ([]byte, error) {
	type object = map[string]any
	plain := func(s string) object {
		return object{"type": "plain_text", "emoji": false, "text": fit(s, slackText, maxSlackField)}
	}
	e := m.Event
	title := fmt.Sprintf("[%s] %s", m.Level, m.Title)
	blocks := []object{{"type": "section", "text": plain(title)}}
	for _, field := range [][2]string{
		{"", m.Detail},
		{"Request: ", strings.TrimSpace(e.HTTP.Request.Method + " " + e.URL.Original)},
		{"User agent: ", e.UserAgent.Original},
		{"Command: ", strings.Join(e.Process.Args, " ")},
		{"Destination: ", cmp.Or(e.Destination.Domain, e.Destination.IP)},
		{"File: ", e.File.Path},
	} {
		if field[1] != "" {
			blocks = append(blocks, object{"type": "section", "text": plain(field[0] + field[1])})
		}
	}
	context := []object{plain(e.Timestamp.UTC().Format(time.DateTime) + " UTC")}
	if e.Honeyfarm.SomeoneElses {
		context = append(context, plain("The request may be someone else's: do not block its source."))
	}
	if session := matching(plainWord.MatchString, e.Honeyfarm.Session, ""); session != "" {
		context = append(context, plain("honeyfarm show "+session))
	}
	return text.JSON(object{
		"text": fit(title, slackText, maxSlackField), "mrkdwn": false, "unfurl_links": false, "unfurl_media": false,
		"blocks": append(blocks, object{"type": "context", "elements": context}),
	})
}
