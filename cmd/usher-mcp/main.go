// Command usher-mcp serves Usher's tools to one agent, over standard input and output. It is also
// the launcher of an agent that speaks the Agent Client Protocol.
package main

import (
	"context"
	"fmt"
	"os"

	"github.com/usher-fleet/usher/bridge"
	"github.com/usher-fleet/usher/internal/agent/harness/acp/driver"
	"github.com/usher-fleet/usher/internal/agent/harness/drive"
	"github.com/usher-fleet/usher/internal/agent/launcher"
)

func main() {
	var status int
	var err error
	switch args := os.Args[1:]; {
	case len(args) == 2 && args[0] == "launch":
		status, err = launcher.RunWith(context.Background(), args[1], drive.StarterFunc(driver.Drive))
	case len(args) == 3 && args[0] == "launch" && args[1] == "log": // a launcher runs itself for this
		err = launcher.WriteLog(args[2], os.Stdin)
	default:
		status = bridge.Main()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "usher:", err)
		status = 1
	}
	os.Exit(status)
}
