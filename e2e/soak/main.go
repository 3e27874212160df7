// Command soak sends mixed traffic through the real daemon, from stand-in clients to stand-in seats, all in
// this process. It exits 1 if anything is lost or keeps growing.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
)

func main() {
	o := Options{Out: os.Stdout}
	flag.IntVar(&o.Requests, "requests", 100_000, "how many requests to send")
	flag.IntVar(&o.Callers, "callers", 32, "how many to keep open at once")
	flag.Uint64Var(&o.Seed, "seed", 1, "picks their order and dialects")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := Run(ctx, o)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "soak:", err)
		os.Exit(1)
	}
}
