package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"honeyfarm/internal/agent"
	"honeyfarm/internal/config"
	"honeyfarm/internal/heap"
	"honeyfarm/internal/learned"
	"honeyfarm/internal/text"
)

func heapCommand(o *options) *cobra.Command {
	command := learnedCommand(o, "heap", heap.Kind)
	command.Short = "List, approve, pin, revoke and make the heap guard's patches"
	command.AddCommand(heapShowCommand(o), heapLearnCommand(o), heapInstallCommand(o))
	return command
}

// safeWriter keeps a program that echoes an attacker's input from controlling the terminal.
type safeWriter struct{ out io.Writer }

func (w safeWriter) Write(data []byte) (int, error) {
	lines := strings.Split(string(data), "\n")
	for i, line := range lines {
		lines[i] = text.Safe(line)
	}
	_, err := io.WriteString(w.out, strings.Join(lines, "\n"))
	return len(data), err
}

func printPatch(out io.Writer, patch heap.Patch) {
	fmt.Fprintln(out, text.Safe(patch.Context+": "+patch.Summary()))
	for _, line := range patch.Stack {
		fmt.Fprintln(out, "   ", text.Safe(line))
	}
}

func heapShowCommand(o *options) *cobra.Command {
	return o.offerJSON(&cobra.Command{
		Use:   "show ID",
		Short: "Show where a patch's buffers are allocated, and whether it fits this machine's build",
		Args:  cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			items, err := listLearned(o, heap.Kind)
			if err != nil {
				return err
			}
			found := slices.IndexFunc(items, func(item learned.Item) bool { return item.ID == tidy(args[0]) })
			if found < 0 {
				return errors.New("no such patch: `honeyfarm heap` lists them")
			}
			patch, err := heap.PatchOf(items[found])
			if err != nil {
				return err
			}
			out, misfit := command.OutOrStdout(), patch.Misfit()
			if o.json {
				return text.WriteJSON(out, struct {
					heap.Patch
					Lapsed bool `json:"lapsed"`
				}{patch, misfit != ""})
			}
			if printPatch(out, patch); misfit != "" {
				fmt.Fprintf(out, "It has lapsed on this machine, which lacks that build of %s.\n", text.Safe(misfit))
			}
			return nil
		},
	})
}

func heapLearnCommand(o *options) *cobra.Command {
	var trial heap.Trial
	var request, timeout string
	command := &cobra.Command{
		Use:   "learn [flags] -- COMMAND...",
		Short: "Make patches from one saved request",
		Long: "Run a command with a guard page after every buffer, give it the request, and patch what overflows.\n" +
			"This repeats until a run is clean. The command really handles the request: use a scratch machine with the same build.",
		Example: "  honeyfarm heap learn --request attack.http --port 8080 -- nginx -c /root/scratch.conf -g 'daemon off;'\n" +
			"  honeyfarm heap learn --request bad.gif -- gif2tiff /dev/stdin out.tiff",
		RunE: func(command *cobra.Command, args []string) (err error) {
			var limit config.Duration
			if len(args) == 0 {
				return errors.New("name the command to run after --: see `honeyfarm heap learn --help`")
			} else if err := limit.UnmarshalText([]byte(timeout)); err != nil {
				return err
			} else if trial.Library, err = filepath.Abs(trial.Library); err != nil {
				return err
			}
			if request != "" {
				trial.Request, err = os.ReadFile(request)
			} else if trial.Port != 0 {
				err = errors.New("--port needs --request, the file to send")
			}
			if err != nil {
				return err
			}
			ctx, stop := signal.NotifyContext(command.Context(), os.Interrupt, syscall.SIGTERM)
			defer stop()
			trial.Command, trial.Timeout, trial.Output = args, limit.Duration, safeWriter{command.ErrOrStderr()}
			patches, err := trial.Learn(ctx)
			if err != nil {
				return err
			}
			if o.json {
				return text.WriteJSON(command.OutOrStdout(), patches)
			}
			for _, patch := range patches {
				printPatch(command.OutOrStdout(), patch)
			}
			return nil
		},
	}
	flags := command.Flags()
	flags.SetInterspersed(false)
	flags.StringVar(&request, "request", "", "send this `file` as it is: to the port, or else to the command's standard input")
	flags.Uint16Var(&trial.Port, "port", 0, "the command is a server, and listens on this `port` of 127.0.0.1")
	flags.StringVar(&timeout, "timeout", "30s", "the longest `time` that one run may take")
	flags.StringVar(&trial.Library, "library", heap.Library, "the heap guard's `file`")
	return o.offerJSON(command)
}

func heapInstallCommand(o *options) *cobra.Command {
	return &cobra.Command{
		Use:   "install FILE",
		Short: "Give this node's agent the patches that `learn --json` printed. It shares them as it does its own",
		Args:  cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			var patches []heap.Patch
			data, err := os.ReadFile(args[0])
			if err != nil {
				return err
			} else if err := json.Unmarshal(data, &patches); err != nil {
				return fmt.Errorf("%s is not what `honeyfarm heap learn --json` prints: %w", args[0], err)
			}
			for _, patch := range patches {
				if misfit := patch.Misfit(); misfit != "" {
					return fmt.Errorf("%s was made for another build of %s: make it again with this node's packages", patch.Context, misfit)
				}
			}
			return agent.Call(command.Context(), o.paths(), agent.InstallHeapPatches, patches, new(any))
		},
	}
}
