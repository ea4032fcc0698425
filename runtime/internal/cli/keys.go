package cli

import (
	"errors"
	"net"
	"os"
	"strings"

	"github.com/coreos/go-systemd/v22/activation"
	"github.com/coreos/go-systemd/v22/daemon"
	"github.com/spf13/cobra"

	"honeyfarm/internal/keys"
)

// keysCommand is what key custody's units run.
func keysCommand() *cobra.Command {
	var folder, users, address string
	service := keys.Service("@honeyfarm-keys", 0)

	relay := &cobra.Command{
		Use:   "relay NAME=ADDRESS:PORT...",
		Short: "Pass this node's signing requests to these key hosts",
		Args:  cobra.MinimumNArgs(1),
		RunE: func(command *cobra.Command, hosts []string) error {
			credentials, err := keys.LoadCredentials(folder)
			if err != nil {
				return err
			}
			sign, err := keys.Hosts(command.Context(), credentials, hosts)
			if err != nil {
				return err
			}
			listener, err := socketOfUnit()
			if err != nil {
				return err
			}
			return keys.Relay(listener, strings.Fields(users), sign)
		},
	}
	relay.Flags().StringVar(&users, "users", "", "the users besides root that may call, with spaces between")

	host := &cobra.Command{
		Use:   "host NODE...",
		Short: "Let these nodes use this key host's service",
		RunE: func(_ *cobra.Command, callers []string) error {
			credentials, err := keys.LoadCredentials(folder)
			if err != nil {
				return err
			}
			listener, err := net.Listen("tcp", address)
			if err != nil {
				return err
			}
			daemon.SdNotify(true, daemon.SdNotifyReady)
			return keys.Host(listener, credentials, callers, service)
		},
	}
	host.Flags().StringVar(&address, "listen", ":7445", "where to listen")

	sshAgent := &cobra.Command{
		Use:   "ssh-agent FILE",
		Short: "Sign for sshd with the host keys whose handles are in the file",
		Args:  cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, files []string) error {
			handles, err := os.ReadFile(files[0])
			if err != nil {
				return err
			}
			listener, err := socketOfUnit()
			if err != nil {
				return err
			}
			return keys.SSHAgent(listener, handles, service)
		},
	}

	command := &cobra.Command{Use: "keys", Short: "Run a part of key custody, as its units do", Hidden: true}
	command.PersistentFlags().StringVar(&folder, "credentials", "/etc/honeyfarm/keys/pki", "the `folder` with this node's certificate")
	command.AddCommand(relay, host, sshAgent)
	return command
}

func socketOfUnit() (*net.UnixListener, error) {
	if passed, _ := activation.Listeners(); len(passed) == 1 {
		if listener, ok := passed[0].(*net.UnixListener); ok {
			return listener, nil
		}
	}
	return nil, errors.New("systemd passed no socket: start this service's .socket unit")
}
