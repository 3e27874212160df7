package route

import (
	"bytes"
	"crypto/sha256"
	"slices"

	"proxyd/internal/config"
	"proxyd/internal/llm"
)

// inStickyOrder ranks a pool's members for this conversation, by rendezvous hashing: every node
// agrees without keeping anything, and a change of members moves only the conversations that it must.
func (p *Plan) inStickyOrder(members []config.SeatModel) []config.SeatModel {
	if len(members) == 1 {
		return members
	}
	type ranked struct {
		config.SeatModel
		score [sha256.Size]byte
	}
	conversation := p.conversation()
	ranks := make([]ranked, len(members))
	for i, member := range members {
		ranks[i] = ranked{member, sha256.Sum256(append(conversation[:], member.Seat.Name+"\x00"+member.Model...))}
	}
	slices.SortFunc(ranks, func(a, b ranked) int { return bytes.Compare(a.score[:], b.score[:]) })
	order := make([]config.SeatModel, len(members))
	for i := range ranks {
		order[i] = ranks[i].SeatModel
	}
	return order
}

// conversation identifies a conversation by its session or else by its first user message, which
// later turns repeat. The system prompt is left out, since clients vary it.
func (f *Facts) conversation() [sha256.Size]byte {
	if f.Session != "" {
		return sha256.Sum256([]byte(f.Session))
	}
	sum := sha256.New()
	if i := slices.IndexFunc(f.Request.Messages, func(m llm.Message) bool { return m.Role == llm.User }); i >= 0 {
		for _, part := range f.Request.Messages[i].Parts {
			sum.Write(part.Text)
		}
	}
	return [sha256.Size]byte(sum.Sum(nil))
}
