// Command usher-mcp serves Usher's tools to one agent, over standard input and output.
package main

import (
	"os"

	"github.com/usher-fleet/usher/bridge"
)

func main() { os.Exit(bridge.Main()) }
