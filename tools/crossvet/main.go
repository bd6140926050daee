// Command crossvet is go vet for another GOOS or GOARCH. It reads source and compiles nothing,
// where go vet would first compile every dependency for that platform.
package main

import (
	"golang.org/x/tools/go/analysis/multichecker"
	"golang.org/x/tools/go/analysis/suite/vet"
)

func main() { multichecker.Main(vet.Suite...) }
