// Floor is the benchmark's yardstick: the standard library's reverse proxy, which reads nothing that
// it carries. It pools its buffers and connections, so that it is no straw man.
//
//	floor ADDRESS UPSTREAM-URL
package main

import (
	"log"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"sync"
)

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: floor ADDRESS UPSTREAM-URL")
	}
	log.Fatal(serve(os.Args[1], os.Args[2]))
}

func serve(address, upstream string) error {
	seat, err := url.Parse(upstream)
	if err != nil {
		return err
	}
	proxy := httputil.NewSingleHostReverseProxy(seat)
	proxy.Transport = &http.Transport{MaxIdleConnsPerHost: 256, DisableCompression: true}
	proxy.BufferPool = &buffers{sync.Pool{New: func() any { return new(buffer) }}}
	return http.ListenAndServe(address, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { //nolint:gosec // timers would be work
		_ = http.NewResponseController(w).EnableFullDuplex() // the answer may start before the transport has seen the body's end
		proxy.ServeHTTP(w, r)
	}))
}

type buffer [32 << 10]byte

type buffers struct{ pool sync.Pool }

func (b *buffers) Get() []byte     { return b.pool.Get().(*buffer)[:] }
func (b *buffers) Put(used []byte) { b.pool.Put((*buffer)(used)) }
