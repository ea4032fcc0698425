package console

import (
	"context"
	"path/filepath"

	"honeyfarm/internal/account"
	"honeyfarm/internal/learned"
	"honeyfarm/internal/monitor"
)

// Accounts returns those of the monitor at these paths.
func Accounts(paths monitor.Paths) account.Book {
	return account.Book(filepath.Join(paths.State, "console"))
}

// ReadSettings reads a monitor's console.yml.
func ReadSettings(paths monitor.Paths) (Settings, error) {
	settings := DefaultSettings()
	err := monitor.ReadSettings(paths, "console", &settings)
	return settings, err
}

type hubFarm struct{ *monitor.Hub }

func (h hubFarm) Rules() []learned.Item { return h.Learned.Items("") }

// Part runs the console in the monitor.
func Part(hub *monitor.Hub) (func(context.Context) error, error) {
	settings, err := ReadSettings(hub.Paths)
	if err != nil {
		return nil, err
	}
	accounts := Accounts(hub.Paths)
	if err := accounts.Begin(); err != nil {
		return nil, err
	}
	listener, err := Listen(settings, string(accounts))
	if err != nil {
		return nil, err
	}
	console := New(hub.Store, hubFarm{hub}, accounts, settings.Proxy)
	return func(ctx context.Context) error { return console.Serve(ctx, listener) }, nil
}
