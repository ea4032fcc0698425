package evidence

import (
	"fmt"
	"io"
	"strings"
	"time"

	"honeyfarm/internal/event"
	"honeyfarm/internal/recording"
	"honeyfarm/internal/text"
)

const (
	// castBytes is how much of a head or a body is played.
	castBytes = 4 << 10

	plain, bold, dim, yellow, cyan = "\x1b[0m", "\x1b[1m", "\x1b[2m", "\x1b[33m", "\x1b[36m"
)

// WriteAsciicast writes the session as an asciicast v2. Its only escape sequences are these colours.
func (s *Story) WriteAsciicast(out io.Writer) error {
	steps := s.Steps()
	header := object{"version": 2, "width": 120, "height": 40, "idle_time_limit": 2, "title": s.title()}
	var start time.Time
	if len(steps) > 0 {
		start = steps[0].Time
		header["timestamp"] = start.Unix()
	}
	if err := text.WriteJSON(out, header); err != nil {
		return err
	}
	for _, step := range steps {
		if err := text.WriteJSON(out, []any{step.Time.Sub(start).Seconds(), "o", frame(step)}); err != nil {
			return err
		}
	}
	return nil
}

func frame(step Step) string {
	var screen strings.Builder
	line := func(colour, words string) { screen.WriteString(colour + words + plain + "\r\n") }
	switch e, m := step.Event, step.Message; {
	case m != nil:
		colour, mark := cyan, "> "
		if m.Kind == recording.Out {
			colour, mark = plain, "< "
		}
		for _, part := range [][]byte{m.Head, m.Body} {
			for _, words := range Lines(part[:min(len(part), castBytes)]) {
				line(colour, mark+words)
			}
			if len(part) > castBytes {
				line(dim, fmt.Sprintf("(%s more)", size(int64(len(part)-castBytes))))
			}
		}
	case e.Event.Action == event.CommandRun:
		line(bold, "$ "+text.Safe(CommandLine(e)))
	default:
		line(yellow, "# "+text.Safe(Describe(e)))
	}
	return screen.String()
}
