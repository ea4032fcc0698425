package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/spf13/cobra"

	"honeyfarm/internal/evidence"
	"honeyfarm/internal/monitor"
)

func exportCommand(o *options) *cobra.Command {
	var (
		formatName, output string
		reveal             bool
	)
	command := &cobra.Command{
		Use:   "export ID",
		Short: "Export a session as an evidence bundle, HAR or asciicast",
		Long: "Export a session from the monitor's store, and print the name of the new file.\n\n" +
			"A bundle is a zip file of the events, the recording, the files left behind and both other formats,\n" +
			"with a SHA-256 manifest. Credentials are masked unless you reveal them, which is logged.",
		Example: "  honeyfarm export 5f1c0a9e\n  honeyfarm export 5f1c0a9e --format asciicast --output - | asciinema play -",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 || tidy(args[0]) == "" {
				return errors.New("give the id of one session: `honeyfarm sessions` lists them")
			}
			return nil
		},
		ValidArgsFunction: o.completeSession(false),
		RunE: func(command *cobra.Command, args []string) error {
			format, err := evidence.ParseFormat(formatName)
			if err != nil {
				return err
			}
			events, err := monitor.OpenStore(o.monitorPaths())
			if err != nil {
				return err
			}
			defer events.Close()
			ctx := command.Context()
			session, err := events.Session(ctx, args[0])
			if err != nil {
				return fmt.Errorf("session %.40q: %w", args[0], err)
			}
			return writeNew(command.OutOrStdout(), cmp.Or(output, format.FileName(session.ID)), func(out io.Writer) error {
				if reveal {
					if err := events.Audit(operator(), "reveal", "session "+session.ID+" as "+format.Name); err != nil {
						return err
					}
				}
				story, err := evidence.Load(ctx, events, session.ID, reveal)
				if err != nil {
					return err
				}
				return format.Write(story, out, evidence.OriginIn(ctx, events, session, operator()))
			})
		},
	}
	command.Flags().StringVar(&formatName, "format", "bundle", "bundle, har or asciicast")
	command.RegisterFlagCompletionFunc("format", cobra.FixedCompletions([]string{"bundle", "har", "asciicast"}, cobra.ShellCompDirectiveNoFileComp))
	command.Flags().StringVarP(&output, "output", "o", "", "write this `file`, or - for standard output (default: honeyfarm-ID and the format's ending)")
	command.Flags().BoolVar(&reveal, "reveal", false, "leave credentials as they were sent, and say so in the audit log")
	return command
}

// writeNew makes a file whole or not at all, and prints its name. For "-" it writes to stdout.
func writeNew(stdout io.Writer, path string, write func(io.Writer) error) error {
	if path == "-" {
		return write(stdout)
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists: remove it, or name another file with --output", path)
	} else if err != nil {
		return err
	}
	if err := errors.Join(write(file), file.Close()); err != nil {
		os.Remove(path)
		return err
	}
	_, err = fmt.Fprintln(stdout, path)
	return err
}
