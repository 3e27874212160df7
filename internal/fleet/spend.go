package fleet

import (
	"fmt"
	"slices"
	"time"

	"proxyd/internal/ledger"
	"proxyd/internal/llm"
)

// Spend is the store for this node's one ledger.
func (f *Fleet) Spend() ledger.Shared { return spend{&f.outbox, f} }

// OpenReader reads the ledger for a command: the fleet's, or with no URL the file in the state directory.
func OpenReader(o Options) (*ledger.Reader, error) {
	if o.URL == "" {
		return ledger.OpenReader(ledger.Options{StateDir: o.StateDir, Now: o.Now})
	}
	address, err := parseAddress(o.URL)
	if err != nil {
		return nil, err
	}
	c, err := dial(address, o.clock())
	if err != nil {
		return nil, err
	}
	return ledger.NewReader(c, c.now, c.close), nil
}

// spend implements ledger.Shared.
type spend struct {
	*outbox
	fleet *Fleet
}

func (s spend) Conn() (ledger.Conn, error) {
	c, err := s.fleet.live()
	return spendConn{c, s.outbox}, err
}

// spendConn implements ledger.Conn.
type spendConn struct {
	*conn
	outbox *outbox
}

func (c spendConn) Write(b *ledger.Batch) error { return c.outbox.send(c.apply, b) }

func (c spendConn) Drain() error {
	c.outbox.reconcile(c.origin(), c.now())
	return c.outbox.drain(c.apply)
}

func (c spendConn) apply(st stamp, b *ledger.Batch) error {
	holds := slices.Concat(b.Leased, b.Closed)
	keys := append(chargeKeys(holds, b.Lines), prefix+"writer:"+st.writer)
	args := []string{c.epoch, st.writer, decimal(st.serial), millis(b.Until), decimal(len(b.Leased)), decimal(len(b.Closed))}
	args = appendHolds(args, holds)
	for l, t := range b.Lines {
		args = append(args, l.Day, string(l.Cap), l.Agent, l.Seat, decimal(t.Input), decimal(t.CacheRead),
			decimal(t.CacheWrite), decimal(t.Output), decimal(t.Cost), decimal(t.Requests), decimal(t.Estimated))
	}
	applied, err := c.run("write", keys, args...).AsBool()
	if applied {
		c.outbox.remember(c.origin(), b.Lines)
	}
	return c.check(err)
}

func (c spendConn) Reserve(day string, caps []ledger.Cap, holds []ledger.StoredHold, until time.Time) ([]ledger.Balance, error) {
	args := []string{c.epoch, day, millis(until), decimal(len(caps))}
	for _, each := range caps {
		args = append(args, string(each.ID()), decimal(each.Daily), decimal(each.Monthly))
	}
	keys := []string{versionKey, epochKey, holdsKey, capHoldsKey, reservedKey, spentKeyOf(day)}
	amounts, err := c.run("reserve", keys, appendHolds(args, holds)...).AsIntSlice()
	if err == nil && len(amounts) != 3*len(caps) {
		err = fmt.Errorf("malformed balances %v", amounts)
	}
	if err != nil {
		return nil, c.check(err)
	}
	var balances []ledger.Balance
	for n := range slices.Chunk(amounts, 3) {
		balances = append(balances, ledger.Balance{Day: llm.Micros(n[0]), Month: llm.Micros(n[1]), Reserved: llm.Micros(n[2])})
	}
	return balances, nil
}

func (c spendConn) Expire(holds []ledger.StoredHold, now time.Time) (int, error) {
	args := appendHolds([]string{millis(now), millis(now.Add(-ledger.Remembered))}, holds)
	n, err := c.run("expire", chargeKeys(holds, nil), args...).AsInt64()
	return int(n), c.check(err)
}
