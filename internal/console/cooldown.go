package console

import (
	"net/http"
	"slices"

	"proxyd/internal/seat"
)

type seatChoice struct {
	Seat string `json:"seat"`
}

type cooldownEnded struct {
	// Ended is false if the seat was not cooling.
	Ended bool `json:"ended"`
}

func (c *Console) endCooldown(r *http.Request) (cooldownEnded, error) {
	var choice seatChoice
	if err := readJSON(r, &choice); err != nil {
		return cooldownEnded{}, err
	}
	seats := c.daemon.Seats.Health(c.daemon.Config())
	i := slices.IndexFunc(seats, func(s seat.Health) bool { return s.Name == choice.Seat })
	if i < 0 || !c.daemon.Seats.EndCooldown(choice.Seat) {
		return cooldownEnded{}, refuse(http.StatusNotFound, "there is no seat named %.100q", choice.Seat)
	}
	return cooldownEnded{Ended: len(seats[i].Cooldowns) > 0}, nil
}
