package cli

import (
	"errors"
	"fmt"
	"os/exec"

	"github.com/spf13/cobra"

	"honeyfarm/internal/agent"
)

func offCommand(o *options) *cobra.Command {
	return &cobra.Command{
		Use:   "off",
		Short: "Stop every diversion, session and persona on this node",
		Long: "Stop every diversion, session and persona on this node. The site is served as before.\n" +
			"That lasts through reboots and playbooks, until `honeyfarm on`. It works with the agent down or hung.",
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			fault := agent.SwitchOff(o.paths())
			if _, err := agent.Ask(o.paths(), agent.Halt); err != nil && !errors.Is(err, agent.ErrDown) && o.root == "/" {
				// Decoys and relays die with the agent, and the next one finds the switch.
				if err := exec.CommandContext(command.Context(), "systemctl", "kill", "--signal=KILL", "honeyfarm-agent").Run(); err != nil {
					fault = errors.Join(fault, fmt.Errorf("kill the agent, which does not obey: %w", err))
				}
			}
			// The agent may have written the policy again meanwhile.
			return errors.Join(fault, agent.SwitchOff(o.paths()))
		},
	}
}

func onCommand(o *options) *cobra.Command {
	return &cobra.Command{
		Use:   "on",
		Short: "Undo `honeyfarm off`",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			if err := agent.SwitchOn(o.paths()); err != nil {
				return err
			}
			_, err := agent.Ask(o.paths(), agent.Reload)
			return err
		},
	}
}
