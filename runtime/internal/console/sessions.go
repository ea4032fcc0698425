package console

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"

	"honeyfarm/internal/evidence"
	"honeyfarm/internal/store"
)

// A page of a timeline ends after so many steps, or so many bytes of traffic.
const (
	stepsShown = 300
	bytesShown = 256 << 10
)

func (c *Console) sessions(r *request) (any, error) {
	f := r.filter()
	if r.word("q") != "" {
		r.reject("q", errors.New("search for text among the events, each of which names its session"))
	}
	if r.bad != nil {
		return nil, r.bad
	}
	return c.store.Sessions(r.Context(), f)
}

type sessionPage struct {
	Session  store.Session   `json:"session"`
	Revealed bool            `json:"revealed"`
	Timeline []evidence.Step `json:"timeline"`
	// Next is the offset of the steps that follow, or 0.
	Next int `json:"next,omitempty"`
}

func (c *Console) sessionRevision(r *request) string {
	s, _ := c.store.Session(r.Context(), r.PathValue("id"))
	return fmt.Sprint(s.Last.UnixMicro(), "-", s.Attacks+s.Commands+s.Connections+s.Files+s.Honeytokens, "-", s.BytesIn+s.BytesOut, s.Live(), s.Hold != "")
}

// withStory calls use with the session that the path names, while no other request has one in memory.
func (c *Console) withStory(r *request, purpose string, use func(store.Session, *evidence.Story) error) error {
	session, err := c.store.Session(r.Context(), r.PathValue("id"))
	if err != nil {
		return err
	} else if r.bad != nil {
		return r.bad
	}
	if err := c.reading.take(r.Context()); err != nil {
		return err
	}
	defer c.reading.done()
	revealed, err := c.reveals(r, "session "+session.ID+purpose)
	if err != nil {
		return err
	}
	story, err := evidence.Load(r.Context(), c.store, session.ID, revealed)
	if err != nil {
		return err
	}
	return use(session, story)
}

func (c *Console) session(r *request) (any, error) {
	var page sessionPage
	offset := int(r.number("offset"))
	err := c.withStory(r, "", func(session store.Session, story *evidence.Story) error {
		page = sessionPage{Session: session, Revealed: story.Revealed, Timeline: []evidence.Step{}}
		steps, room := story.Steps(), bytesShown
		for _, step := range steps[min(offset, len(steps)):] {
			if len(page.Timeline) == stepsShown || room < 0 {
				page.Next = offset + len(page.Timeline)
				break
			}
			if step.Message != nil {
				step.Message = step.Message.Excerpt(blockBytes)
				room -= len(step.Message.Head) + len(step.Message.Body)
			}
			page.Timeline = append(page.Timeline, step)
		}
		return nil
	})
	return page, err
}

func (c *Console) export(r *request) (any, error) {
	format, err := evidence.ParseFormat(r.word("format"))
	r.reject("format", err)
	// A slow download must not hold up others, so the export is first written to a file.
	spool, err := c.spool()
	if err != nil {
		return nil, err
	}
	defer spool.Close()
	err = c.withStory(r, " as "+format.Name, func(session store.Session, story *evidence.Story) error {
		slog.Info("a session is exported", "session", session.ID, "by", r.caller.String(), "revealed", story.Revealed)
		r.SetPathValue("id", session.ID)
		return format.Write(story, spool, evidence.OriginIn(r.Context(), c.store, session, r.caller.String()))
	})
	if err != nil {
		return nil, err
	}
	size, _ := spool.Seek(0, io.SeekCurrent)
	r.w.Header().Set("Content-Type", format.MediaType)
	r.w.Header().Set("Content-Length", fmt.Sprint(size))
	r.w.Header().Set("Content-Disposition", "attachment; filename="+format.FileName(r.PathValue("id")))
	io.Copy(r.w, io.NewSectionReader(spool, 0, size))
	return answered{}, nil
}

// spool returns a file that has no name.
func (c *Console) spool() (*os.File, error) {
	file, err := os.CreateTemp(string(c.accounts), "export")
	if err == nil {
		os.Remove(file.Name())
	}
	return file, err
}

// act does something to the session that the path names.
func (c *Console) act(r *request, do func(id, who string) error) (any, error) {
	session, err := c.store.Session(r.Context(), r.PathValue("id"))
	if err != nil {
		return nil, err
	}
	return redirect("/sessions/" + session.ID), do(session.ID, r.caller.String())
}

func (c *Console) hold(r *request) (any, error) {
	return c.act(r, func(id, who string) error { return c.store.Hold(id, who, r.word("reason")) })
}

func (c *Console) release(r *request) (any, error) { return c.act(r, c.store.Release) }

func (c *Console) end(r *request) (any, error) {
	return c.act(r, func(id, who string) error { return declined(c.farm.End(r.Context(), id, who)) })
}

// declined passes on the farm's reason for not doing something, which an admin can act on.
func declined(err error) error {
	if err == nil {
		return nil
	}
	return refusal{http.StatusConflict, err.Error()}
}
