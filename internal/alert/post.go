package alert

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"proxyd/internal/config"
)

const postTimeout = 10 * time.Second

// hook is a place to send alerts.
type hook struct {
	url    config.Secret
	format string
}

// SendTest sends a test alert, once. Its error holds no part of the URL.
func SendTest(ctx context.Context, to config.Alert) error {
	return hook{to.URL, to.Format}.post(ctx, alert{Event: testEvent, Text: "this is a test, and alerts will arrive here"})
}

type slackMessage struct {
	Text     string `json:"text"`
	Markdown bool   `json:"mrkdwn"`
}

// slackText keeps a name from calling a whole channel: Slack's way is <!channel>, and Discord's is @everyone.
func slackText(text string) string {
	return strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "@everyone", "@\u200beveryone", "@here", "@\u200bhere").Replace(text)
}

func (h hook) request(ctx context.Context, a alert) (*http.Request, error) {
	address, err := url.Parse(h.url.Reveal())
	if err != nil {
		return nil, err
	}
	header := http.Header{"Content-Type": {"application/json"}, "User-Agent": {"proxyd"}}
	var body []byte
	switch h.format {
	case "slack":
		body, err = json.Marshal(slackMessage{Text: slackText(a.line())})
		isDiscord := slices.Contains([]string{"discord.com", "discordapp.com"}, address.Hostname())
		if isDiscord && !strings.HasSuffix(strings.TrimSuffix(address.Path, "/"), "/slack") {
			address = address.JoinPath("slack")
		}
	case "ntfy":
		body = []byte(a.line())
		header.Set("Content-Type", "text/plain; charset=utf-8")
		header.Set("Title", "proxyd: "+strings.ReplaceAll(a.Event, "_", " "))
		if a.Event == seatDown || a.Event == capReached {
			header.Set("Priority", "high")
		}
	default:
		body, err = json.Marshal(a)
	}
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address.String(), bytes.NewReader(body))
	if err == nil {
		request.Header, request.Close = header, true
	}
	return request, err
}

// refusedError is a hook's answer that is no success.
type refusedError struct {
	status     int
	retryAfter time.Duration
}

func (e *refusedError) Error() string {
	return strings.TrimSpace(fmt.Sprintf("HTTP %d %s", e.status, http.StatusText(e.status)))
}

func (e *refusedError) isFinal() bool {
	return e.status < 500 && e.status != http.StatusRequestTimeout && e.status != http.StatusTooManyRequests
}

func (h hook) post(ctx context.Context, a alert) error {
	ctx, cancel := context.WithTimeout(ctx, postTimeout)
	defer cancel()
	request, err := h.request(ctx, a)
	if err != nil {
		return errors.New("the URL is malformed")
	}
	client := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(request)
	if err != nil {
		return withoutAddress(err)
	}
	_ = response.Body.Close()
	if response.StatusCode/100 == 2 {
		return nil
	}
	seconds, _ := strconv.ParseFloat(response.Header.Get("Retry-After"), 64) // without one, the usual wait applies
	return &refusedError{response.StatusCode, time.Duration(seconds * float64(time.Second))}
}

// withoutAddress says what went wrong in new words, since the library's name the URL or its host.
func withoutAddress(err error) error {
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return errno
	}
	switch {
	case errors.As(err, new(*net.DNSError)):
		return errors.New("its host was not found")
	case errors.As(err, new(*tls.CertificateVerificationError)):
		return errors.New("its certificate is not trusted")
	case errors.Is(err, context.DeadlineExceeded):
		return fmt.Errorf("no answer within %s", postTimeout)
	}
	return errors.New("the connection ended without an HTTP answer")
}
