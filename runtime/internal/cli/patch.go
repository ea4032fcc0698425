package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"honeyfarm/internal/authoring"
	"honeyfarm/internal/text"
)

func patchCommand() *cobra.Command {
	var job authoring.Job
	create := &cobra.Command{
		Use:   "new FIX SOURCE FOLDER",
		Short: "Write a honey-patch from a vendor's fix",
		Long: "Find the branches in which the unified diff FIX refuses a request, and write a honey-patch for them,\n" +
			"with its catalogue entry, to your patch FOLDER. SOURCE is the fixed tree that scripts/source-tree.sh\n" +
			"makes; it is only read. This needs no root.",
		Example: "  honeyfarm patch new fix.patch nginx-1.26.3 ~/honey-patches",
		Args: func(command *cobra.Command, args []string) error {
			if len(args) != 3 {
				return fmt.Errorf("give the fix, the source tree and your patch folder: see `%s --help`", command.CommandPath())
			}
			return nil
		},
		RunE: func(command *cobra.Command, args []string) error {
			job.Fix, job.Source, job.Folder = args[0], args[1], args[2]
			result, err := authoring.New(job)
			out := command.OutOrStdout()
			for _, finding := range result.Findings {
				fmt.Fprintln(out, text.Safe(finding))
			}
			if err != nil {
				return err
			}
			for _, path := range result.Written {
				fmt.Fprintln(out, "Wrote", text.Safe(path))
			}
			fmt.Fprintf(out, "Next: read the patch, complete the entry's probe, list the folder in honeypatch_extra_dirs and %s in honeypatch_cves.\n", result.CVE)
			return nil
		},
	}
	create.Flags().StringVar(&job.CVE, "cve", "", "the CVE's `id`, if the fix does not name exactly one")
	patch := &cobra.Command{Use: "patch", Short: "Write honey-patches", Args: cobra.NoArgs}
	patch.AddCommand(create)
	return patch
}
