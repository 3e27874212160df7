package route

import (
	"bytes"
	"crypto/sha256"
	"slices"
	"strconv"

	"proxyd/internal/llm"
)

// inOwnOrder ranks a pool's members, or a seat's keys, for this conversation, by rendezvous hashing: every node
// agrees without keeping anything, and a change of members moves only the conversations that it must.
func inOwnOrder[T any](p *Plan, members []T, name func(T) string) []T {
	if len(members) == 1 {
		return members
	}
	type ranked struct {
		member T
		score  [sha256.Size]byte
	}
	if !p.HasChoice {
		p.HasChoice, p.Conversation = true, p.ConversationID()
	}
	ranks := make([]ranked, len(members))
	for i, member := range members {
		ranks[i] = ranked{member, sha256.Sum256(append(p.Conversation[:], name(member)...))}
	}
	slices.SortFunc(ranks, func(a, b ranked) int { return bytes.Compare(a.score[:], b.score[:]) })
	order := make([]T, len(members))
	for i := range ranks {
		order[i] = ranks[i].member
	}
	return order
}

// keyNumbers lists a seat's keys, from 1, in this conversation's order.
func (p *Plan) keyNumbers(count int) []int {
	numbers := make([]int, count)
	for i := range numbers {
		numbers[i] = i + 1
	}
	return inOwnOrder(p, numbers, strconv.Itoa)
}

// ConversationID identifies a conversation by its session or else by its first user message, which
// later turns repeat. The system prompt is left out, since clients vary it.
func (f *Facts) ConversationID() [sha256.Size]byte {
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

// EqualsOf names the candidates on the same step of the ladder as c, itself included.
func (p *Plan) EqualsOf(c *Candidate) (equals []Seating) {
	for i := range p.Candidates {
		if other := &p.Candidates[i]; other.group == c.group {
			equals = append(equals, other.Seating())
		}
	}
	return equals
}

// inOrder lists the candidates as they are to be tried. Among equals, the one that last served the conversation
// has its prompt cache and comes first, and one whose quota is nearly spent comes last.
func (w *walk) inOrder() []int {
	order := make([]int, len(w.Candidates))
	for i := range order {
		order[i] = i
	}
	rank := func(i int) int {
		switch rank := 3 * w.Candidates[i].group; {
		case w.seats[i].Familiar:
			return rank
		case w.seats[i].NearlySpent:
			return rank + 2
		default:
			return rank + 1
		}
	}
	if w.HasChoice {
		slices.SortStableFunc(order, func(a, b int) int { return rank(a) - rank(b) })
	}
	return order
}
