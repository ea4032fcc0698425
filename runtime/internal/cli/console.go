package cli

import (
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"honeyfarm/internal/account"
	"honeyfarm/internal/console"
	"honeyfarm/internal/monitor"
)

func consoleCommand(o *options) *cobra.Command {
	var check string
	command := &cobra.Command{
		Use:     "console",
		Short:   "Show the console's address and first password, and manage its users and tokens",
		Long:    "Show the console's address, its users and tokens, and the first password until it is changed. Run this on the monitor.",
		Example: "  honeyfarm console\n  honeyfarm console user add ann --role admin\n  honeyfarm console token add siem",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if check != "" {
				_, err := console.LoadCertificate(check)
				return err
			}
			return printConsole(o, command.OutOrStdout())
		},
	}
	command.Flags().StringVar(&check, "check-certificate", "", "only check that this `file` holds a chain and its key")
	users, tokens := accountsCommand(o, account.User), accountsCommand(o, account.Token)
	users.AddCommand(accountChange(o, account.User, "reset", "Give a user a new password, and print it", func(book account.Book, name string) (string, error) {
		password := rand.Text()
		return password, book.SetPassword(name, password)
	}))
	command.AddCommand(users, tokens)
	return command
}

func listAccounts(o *options) ([]account.Account, error) {
	accounts, err := console.Accounts(o.monitorPaths()).List()
	if errors.Is(err, fs.ErrNotExist) {
		if err = monitor.ErrNotHere; monitor.IsHere(o.monitorPaths()) {
			err = monitor.ErrDown
		}
	}
	return accounts, err
}

func printConsole(o *options, out io.Writer) error {
	accounts, err := listAccounts(o)
	if err != nil {
		return err
	}
	settings, err := console.ReadSettings(o.monitorPaths())
	if err != nil {
		return err
	}
	book, t, address := console.Accounts(o.monitorPaths()), newTable(out), settings.Listen.String()
	if name, err := os.Hostname(); err == nil && settings.Listen.Addr().IsUnspecified() {
		address = fmt.Sprint(name, ":", settings.Listen.Port())
	}
	if path := settings.CertificatePath(string(book)); path == "" {
		t.row("Console", "http://"+address+"/")
	} else if pair, err := console.LoadCertificate(path); err != nil {
		return err
	} else {
		t.row("Console", "https://"+address+"/")
		t.row("Certificate", fmt.Sprintf("SHA-256 %x, valid until %s", sha256.Sum256(pair.Leaf.Raw), clock(pair.Leaf.NotAfter)))
	}
	if password, err := book.FirstPassword(); err == nil {
		t.row("Log in as", account.FirstUser)
		t.row("Password", password)
	}
	for _, a := range accounts {
		t.row(strings.ToUpper(string(a.Kind[:1]))+string(a.Kind[1:]), fmt.Sprintf("%s (%s)", a.Name, a.Role))
	}
	return t.Flush()
}

func accountsCommand(o *options, kind account.Kind) *cobra.Command {
	var roleName string
	add := accountChange(o, kind, "add", "Add a "+string(kind)+", and print its secret this once", func(book account.Book, name string) (string, error) {
		role, err := account.ParseRole(roleName)
		if err != nil {
			return "", err
		}
		return book.Add(kind, name, role)
	})
	add.Flags().StringVar(&roleName, "role", string(account.Viewer), "viewer or admin")
	add.RegisterFlagCompletionFunc("role", cobra.FixedCompletions([]string{"viewer", "admin"}, cobra.ShellCompDirectiveNoFileComp))
	add.ValidArgsFunction = cobra.NoFileCompletions
	command := &cobra.Command{
		Use: string(kind), Short: "Add or remove a " + string(kind) + ". A change counts at once",
		Args: cobra.NoArgs, RunE: func(command *cobra.Command, _ []string) error { return command.Help() },
	}
	command.AddCommand(add, accountChange(o, kind, "remove", "Remove a "+string(kind), func(book account.Book, name string) (string, error) {
		return "", book.Remove(kind, name)
	}))
	return command
}

// accountChange makes a command that changes one account, logs that, and prints the new secret if there is one.
func accountChange(o *options, kind account.Kind, verb, short string, change func(account.Book, string) (string, error)) *cobra.Command {
	return &cobra.Command{
		Use:   verb + " NAME",
		Short: short,
		Args: func(command *cobra.Command, args []string) error {
			if len(args) != 1 {
				return fmt.Errorf("write `%s NAME`", command.CommandPath())
			}
			return nil
		},
		ValidArgsFunction: func(*cobra.Command, []string, string) (names []cobra.Completion, _ cobra.ShellCompDirective) {
			accounts, _ := listAccounts(o)
			for _, a := range accounts {
				if a.Kind == kind {
					names = append(names, a.Name)
				}
			}
			return names, cobra.ShellCompDirectiveNoFileComp
		},
		RunE: func(command *cobra.Command, args []string) error {
			if _, err := listAccounts(o); err != nil {
				return err
			}
			events, err := monitor.OpenStore(o.monitorPaths())
			if err != nil {
				return err
			}
			defer events.Close()
			secret, err := change(console.Accounts(o.monitorPaths()), args[0])
			if err != nil {
				return err
			} else if secret != "" {
				fmt.Fprintln(command.OutOrStdout(), secret)
			}
			return events.Audit(operator(), verb+"-"+string(kind), tidy(args[0]))
		},
	}
}
