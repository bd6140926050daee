// Command usher-top draws the views that take over a terminal. `usher` runs it, and so need not link them.
package main

import (
	"os"

	"github.com/usher-fleet/usher/internal/top"
)

func main() { os.Exit(top.Main()) }
