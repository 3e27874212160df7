package fleet

import (
	"crypto/rand"
	"encoding/json"
	"fmt"

	"proxyd/internal/config"
)

// These two never expire.
const (
	issuedKey         = prefix + "keys" // set: each key's JSON, and again once it is revoked
	issuedRevisionKey = prefix + "keys:revision"
)

// Keys is the hashes of the keys that any node has issued. It is not safe for concurrent use.
type Keys struct {
	fleet    *Fleet
	revision string // of the last list that it returned
}

// Keys returns a reader that has read nothing yet.
func (f *Fleet) Keys() *Keys { return &Keys{fleet: f, revision: "unread"} }

// ChangedKeys returns all the keys, unless they are as it last returned them.
func (k *Keys) ChangedKeys() (keys []config.IssuedKey, changed bool, err error) {
	c, err := k.fleet.live()
	if err != nil {
		return nil, false, err
	}
	reply, err := c.run("keys", []string{versionKey, issuedKey, issuedRevisionKey}, k.revision).AsStrSlice()
	if err != nil || len(reply) == 0 {
		return nil, false, c.check(err)
	}
	keys = make([]config.IssuedKey, len(reply)-1)
	for i, member := range reply[1:] {
		if err := json.Unmarshal([]byte(member), &keys[i]); err != nil {
			return nil, false, fmt.Errorf("malformed member of %s: %w", issuedKey, err)
		}
	}
	k.revision = reply[0]
	return keys, true, nil
}

// AddKeys stores keys, new or revoked.
func (k *Keys) AddKeys(keys []config.IssuedKey) error {
	c, err := k.fleet.live()
	if err != nil {
		return err
	}
	args := []string{rand.Text()}
	for _, key := range keys {
		member, _ := json.Marshal(key) // integers and strings always encode
		args = append(args, string(member))
	}
	k.revision = "unread" // or a flush before the next read would look like the empty store of the last
	return c.check(c.run("add_keys", []string{versionKey, issuedKey, issuedRevisionKey}, args...).Error())
}
