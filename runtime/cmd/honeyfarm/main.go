// Command honeyfarm is a node's agent, and the operator's view of it.
package main

import (
	"os"

	"honeyfarm/internal/cli"
)

func main() {
	os.Exit(cli.Main(os.Args[1:], os.Stdout, os.Stderr))
}
