package seat

import (
	"slices"
	"sync"
	"time"

	"proxyd/internal/socket"
)

// sweepEvery is how soon an idle connection is let go after its seat has closed it. Nothing reads it meanwhile.
const sweepEvery = time.Second

// idleConns holds a plainTransport's connections between requests. The zero value is empty.
type idleConns struct {
	mu        sync.Mutex
	byAddress map[string][]*plainConn // the latest last; nil while no sweep is due
}

// take returns a connection that is still open, or nil.
func (p *idleConns) take(address string) *plainConn {
	for {
		c := p.takeLatest(address)
		if c == nil || socket.IsSilent(c.Conn) {
			return c
		}
		_ = c.Close() // the seat has closed it, or has said something that nobody asked for
	}
}

func (p *idleConns) takeLatest(address string) *plainConn {
	p.mu.Lock()
	defer p.mu.Unlock()
	idle := p.byAddress[address]
	if len(idle) == 0 {
		return nil
	}
	c := idle[len(idle)-1]
	p.byAddress[address] = slices.Delete(idle, len(idle)-1, len(idle))
	return c
}

func (p *idleConns) keep(c *plainConn) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.byAddress[c.address]) == mostIdlePerHost {
		_ = c.Close()
		return
	}
	if p.byAddress == nil {
		p.byAddress = map[string][]*plainConn{}
		time.AfterFunc(sweepEvery, p.sweep)
	}
	p.byAddress[c.address], c.idleSince = append(p.byAddress[c.address], c), time.Now()
}

func (p *idleConns) sweep() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.closeIf(func(c *plainConn) bool { return time.Since(c.idleSince) > idleTime || !socket.IsSilent(c.Conn) })
	if len(p.byAddress) == 0 {
		p.byAddress = nil
		return
	}
	time.AfterFunc(sweepEvery, p.sweep)
}

func (p *idleConns) closeAll() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.closeIf(func(*plainConn) bool { return true })
}

func (p *idleConns) closeIf(isSpent func(*plainConn) bool) {
	for address, idle := range p.byAddress {
		p.byAddress[address] = slices.DeleteFunc(idle, func(c *plainConn) bool {
			spent := isSpent(c)
			if spent {
				_ = c.Close()
			}
			return spent
		})
		if len(p.byAddress[address]) == 0 {
			delete(p.byAddress, address)
		}
	}
}
