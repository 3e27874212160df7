// Command proxyd routes coding agents' requests to model backends.
package main

import (
	"context"
	"os"

	"proxyd/internal/cli"
)

func main() { os.Exit(cli.Run(context.Background(), os.Args[1:], os.Stdout, os.Stderr)) }
