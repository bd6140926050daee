// Command usher is Usher's command line, its hooks and its launcher.
package main

import (
	"os"

	"github.com/usher-fleet/usher/cli"
)

func main() { os.Exit(cli.Main()) }
