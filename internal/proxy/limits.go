package proxy

import (
	"cmp"
	"time"
)

// Limits bound what a request may hold and for how long. A zero field takes its default.
type Limits struct {
	BodyBytes    int64         // of one request, and of one unstreamed reply
	HeldBytes    int64         // of memory, for all requests and replies
	RoomTime     time.Duration // to wait for some of that
	BodyTime     time.Duration // to send a request's body
	WriteTime    time.Duration // for a client to take what is written to it
	HeadersAfter time.Duration // a stream that has not committed gets its headers, since clients give up at 300 s
	KeepAlive    time.Duration // the silence after which a stream gets one
}

// MaxBody is the default of Limits.BodyBytes.
const MaxBody = 64 << 20

func (l Limits) orDefaults() Limits {
	return Limits{
		BodyBytes:    cmp.Or(l.BodyBytes, MaxBody),
		HeldBytes:    cmp.Or(l.HeldBytes, 640<<20),
		RoomTime:     cmp.Or(l.RoomTime, 5*time.Second),
		BodyTime:     cmp.Or(l.BodyTime, 2*time.Minute),
		WriteTime:    cmp.Or(l.WriteTime, 2*time.Minute),
		HeadersAfter: cmp.Or(l.HeadersAfter, 240*time.Second),
		KeepAlive:    cmp.Or(l.KeepAlive, 10*time.Second),
	}
}
