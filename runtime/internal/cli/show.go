package cli

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"honeyfarm/internal/config"
	"honeyfarm/internal/event"
	"honeyfarm/internal/fleet"
	"honeyfarm/internal/link"
	"honeyfarm/internal/recording"
	"honeyfarm/internal/store"
	"honeyfarm/internal/text"
)

var idPrefix = regexp.MustCompile(`^[0-9a-f]{4,16}$`)

const noteTruncated = "The recording reached a limit, so parts are missing."

// story is what show prints: an event, a session, or an event with its session.
type story struct {
	Event    *event.Event      `json:"event,omitempty"`
	Session  *session          `json:"session,omitempty"`
	Timeline []recording.Entry `json:"timeline"`
	// Notes say what is missing from the timeline.
	Notes []string `json:"notes,omitempty"`
}

func showCommand(o *options) *cobra.Command {
	var full bool
	command := &cobra.Command{
		Use:   "show ID",
		Short: "Show a session's requests, answers, commands and files",
		Long: "Show a session's requests, answers, commands, connection attempts and files, in order of time.\n\n" +
			"ID is a session's id, or an event's, as the access log has it. Four digits or more of its start will do.\n" +
			"What the attacker wrote is printed with escapes, so it cannot act on the terminal.\n" +
			"This works with the agent or the monitor down.",
		Example:           "  honeyfarm show 5f1c0a9e\n  honeyfarm show 5f1c0a9e --json | jq -r '.timeline[].data // empty | @base64d'",
		Args:              oneID("session or event"),
		ValidArgsFunction: o.completeSession(false),
		RunE: func(command *cobra.Command, args []string) (err error) {
			var found *story
			if o.fleetWide() {
				err = o.withStore(func(s *store.Store) (err error) {
					found, err = findInFarm(command.Context(), s, args[0])
					return err
				})
			} else if found, err = find(o.paths(), args[0]); err == nil {
				err = found.readTimeline(command.Context(), o.paths())
			}
			if err != nil {
				return err
			}
			if o.json {
				return text.WriteJSON(command.OutOrStdout(), found)
			}
			return found.print(command.OutOrStdout(), full)
		},
	}
	command.Flags().BoolVar(&full, "full", false, "print long requests and answers whole")
	return o.offerJSON(command)
}

// find looks for the one session, or else the one event, whose id starts with prefix.
func find(paths config.Paths, prefix string) (*story, error) {
	sessions, err := readSessions(paths, prefix)
	if err != nil {
		return nil, err
	}
	var matches []*story
	for _, s := range sessions {
		matches = append(matches, &story{Session: &s})
	}
	if len(matches) == 0 {
		err = event.Search(paths.Log, `"id":"`+prefix, func(e *event.Event) bool {
			if strings.HasPrefix(e.Event.ID, prefix) {
				matches = append(matches, &story{Event: e})
			}
			return len(matches) == 0 || len(matches) == 1 && matches[0].Event.Event.ID != prefix
		})
	}
	switch {
	case err != nil:
		return nil, err
	case len(matches) == 0:
		return nil, fmt.Errorf("no session or event on this node starts with %s: it may be on another node, or have made room for newer ones", prefix)
	case len(matches) > 1:
		return nil, fmt.Errorf("several ids start with %s: give more digits", prefix)
	}
	found := matches[0]
	if found.Event != nil && found.Event.Honeyfarm.Session != "" {
		if sessions, err = readSessions(paths, found.Event.Honeyfarm.Session); len(sessions) == 1 {
			found.Session = &sessions[0]
		}
	}
	return found, err
}

func (s *story) readTimeline(ctx context.Context, paths config.Paths) (err error) {
	if s.Session == nil {
		if s.Timeline = []recording.Entry{}; s.Event.Honeyfarm.Session != "" {
			s.Notes = append(s.Notes, "The session's recording has made room for newer ones.")
		}
		return nil
	}
	if s.Timeline, err = recording.ReadEntries(paths.Sessions, s.Session.ID); err != nil {
		return err
	}
	if s.Session.Truncated {
		s.Notes = append(s.Notes, noteTruncated)
	}
	if s.Session.DecoyHost != "" {
		if err := s.fetchObservations(ctx, paths); err != nil {
			s.Notes = append(s.Notes, fmt.Sprintf("Commands and files are missing; run `honeyfarm show %s` on %s (%v).", s.Session.ID, s.Session.DecoyHost, err))
		}
	}
	slices.SortStableFunc(s.Timeline, func(a, b recording.Entry) int { return a.Time.Compare(b.Time) })
	return nil
}

// fetchObservations adds what the session's decoy host saw.
func (s *story) fetchObservations(ctx context.Context, paths config.Paths) error {
	settings, err := config.Load(paths.Config)
	if err != nil {
		return err
	}
	at := slices.IndexFunc(settings.DecoyHosts, func(host config.DecoyHost) bool { return host.Name == s.Session.DecoyHost })
	if at < 0 {
		return errors.New("it is no longer a decoy host of this node")
	}
	events, err := fleet.Observations(ctx, link.Credentials(paths.PKI), settings.DecoyHosts[at], s.Session.ID)
	for _, e := range events {
		s.Timeline = append(s.Timeline, recording.Entry{Time: e.Timestamp, Kind: recording.Event, Event: e})
		if e.Event.Action == event.CommandRun {
			s.Session.Commands++
		}
	}
	return err
}
