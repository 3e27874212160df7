package fleet

import (
	"crypto/x509"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/valkey-io/valkey-go"
)

const (
	// callTimeout keeps a request's wait for a silent server under a second.
	callTimeout = 700 * time.Millisecond
	// slowTimeout is for connecting and reporting, which no model request waits on directly.
	slowTimeout = 2 * time.Second
)

// The URL is left out, and so is the parser's own message: either may show a password.
var errMalformedURL = errors.New("store is not a URL like redis://[user:password@]host[:port][/db] or rediss://…" +
	" (in a password, percent-encode / ? # and %)")

// address is a parsed store URL.
type address struct {
	option valkey.ClientOption
	caFile string
}

func parseAddress(raw string) (address, error) {
	u, err := url.Parse(raw)
	if err != nil || u.Scheme != "redis" && u.Scheme != "rediss" || u.Hostname() == "" ||
		strings.Contains(u.Path+u.RawQuery+u.Fragment, "@") {
		return address{}, errMalformedURL
	}
	option, err := valkey.ParseURL(raw)
	if err != nil {
		return address{}, errMalformedURL
	}
	if _, set := u.User.Password(); !set { // redis://password@host, as redis-cli reads it
		option.Username, option.Password = "", option.Username
	}
	option.DisableCache = true
	option.DisableRetry = true    // the fleet decides what is safe to send twice
	option.PipelineMultiplex = -1 // one connection, so that concurrent calls share packets
	option.ReadBufferEachConn, option.WriteBufferEachConn = 64<<10, 64<<10
	option.Dialer.Timeout = slowTimeout
	option.ConnWriteTimeout = slowTimeout

	a := address{option: option, caFile: u.Query().Get("ca_file")}
	if a.caFile != "" && option.TLSConfig == nil {
		return address{}, errors.New("store has a ca_file, which needs rediss://")
	}
	return a, nil
}

// connect reads ca_file anew each time, so a repaired or rotated one needs no restart.
func (a address) connect() (valkey.Client, error) {
	option := a.option
	if a.caFile != "" {
		pem, err := os.ReadFile(a.caFile)
		if err != nil {
			return nil, err
		}
		option.TLSConfig = option.TLSConfig.Clone()
		option.TLSConfig.RootCAs = x509.NewCertPool()
		if !option.TLSConfig.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("%s holds no PEM certificate", a.caFile)
		}
	}
	return valkey.NewClient(option)
}

func (a address) String() string { return "store " + a.option.InitAddress[0] }

// explain names the server in err and takes out the password, which some servers echo.
func (a address) explain(err error) error {
	if err == nil {
		return nil
	}
	text := err.Error()
	if a.option.Password != "" {
		text = strings.ReplaceAll(text, a.option.Password, "[password]")
	}
	return fmt.Errorf("%s: %s", a, text)
}
