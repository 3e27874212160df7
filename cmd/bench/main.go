// Bench measures proxyd beside a plain reverse proxy. It needs Linux, and reaches loopback only.
//
//	go run ./cmd/bench [-rounds N] [-length D] [small agent translate paced slow slow-agent latency start]
package main

import (
	"context"
	"flag"
	"log"
	"os"
	"os/signal"
	"time"

	"proxyd/internal/bench"
)

func main() {
	log.SetFlags(0)
	rounds := flag.Int("rounds", 3, "report the median of so many rounds")
	length := flag.Duration("length", 2*time.Second, "how long a round of load lasts")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := bench.Run(ctx, bench.Options{Only: flag.Args(), Rounds: max(*rounds, 1), Length: *length, Out: os.Stdout})
	stop()
	if err != nil {
		log.Fatal("bench: ", err)
	}
}
