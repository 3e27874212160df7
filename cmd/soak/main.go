// Command soak sends mixed traffic through the daemon, and exits 1 if anything is lost or keeps growing.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"

	"proxyd/internal/soak"
)

func main() {
	o := soak.Options{Out: os.Stdout}
	flag.IntVar(&o.Requests, "requests", 100_000, "how many requests to send")
	flag.IntVar(&o.Callers, "callers", 32, "how many to keep open at once")
	flag.Uint64Var(&o.Seed, "seed", 1, "picks their order and dialects")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := soak.Run(ctx, o)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "soak:", err)
		os.Exit(1)
	}
}
