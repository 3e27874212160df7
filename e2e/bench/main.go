// Bench measures proxyd beside a plain reverse proxy. It needs Linux, and reaches loopback only.
// Every answer is checked, so a figure is never that of a proxy which is failing quickly.
//
//	go -C e2e run ./bench [-rounds N] [-length D] [small agent translate paced slow slow-agent latency start]
package main

import (
	"context"
	"flag"
	"log"
	"os"
	"os/signal"
	"time"
)

func main() {
	log.SetFlags(0)
	rounds := flag.Int("rounds", 3, "report the median of so many rounds")
	length := flag.Duration("length", 2*time.Second, "how long a round of load lasts")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := Run(ctx, Options{Only: flag.Args(), Rounds: max(*rounds, 1), Length: *length, Out: os.Stdout})
	stop()
	if err != nil {
		log.Fatal("bench: ", err)
	}
}
