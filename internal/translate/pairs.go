package translate

import (
	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
)

// openCalls pairs the calls of one turn with their results, by id or else by name and order.
type openCalls struct {
	list []openCall
	next int // every call before this is answered
	// byID and byName are made only when results come out of order.
	byID, byName map[fingerprint][]int
}

type openCall struct {
	client           *llm.Part
	seatID, seatName rawjson.Str
	result           *llm.Part
}

func (c *openCalls) add(client, seat *llm.Part) {
	c.list = append(c.list, openCall{client: client, seatID: seat.ID, seatName: seat.Name})
}

func (c *openCalls) reset() { *c = openCalls{list: c.list[:0]} }

// answer gives a result to its call, and reports whether one was waiting for it.
func (c *openCalls) answer(result *llm.Part) bool {
	if c.next < len(c.list) && c.byID == nil {
		if call := &c.list[c.next]; len(result.ID) > 0 && string(call.client.ID) == string(result.ID) {
			call.result = result
			c.next++
			return true
		}
	}
	if c.byID == nil {
		c.byID, c.byName = map[fingerprint][]int{}, map[fingerprint][]int{}
		for i := c.next; i < len(c.list); i++ {
			id, name := fingerprintOf(c.list[i].client.ID), fingerprintOf(c.list[i].client.Name)
			c.byID[id], c.byName[name] = append(c.byID[id], i), append(c.byName[name], i)
		}
	}
	if len(result.ID) == 0 && len(result.Name) > 0 {
		return c.claim(c.byName, result.Name, result)
	}
	return c.claim(c.byID, result.ID, result) || len(result.Name) > 0 && c.claim(c.byName, result.Name, result)
}

func (c *openCalls) claim(index map[fingerprint][]int, name rawjson.Str, result *llm.Part) bool {
	key := fingerprintOf(name)
	for len(index[key]) > 0 {
		call := &c.list[index[key][0]]
		if index[key] = index[key][1:]; call.result == nil {
			call.result = result
			return true
		}
	}
	return false
}
