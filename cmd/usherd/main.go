// Command usherd is Usher's daemon. The other two programs start it when they need it.
package main

import (
	"os"

	"github.com/usher-fleet/usher/internal/engine"
	"github.com/usher-fleet/usher/workers"
)

func main() { os.Exit(workers.Main(engine.Start)) }
