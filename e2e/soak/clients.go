package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"proxyd/internal/standin"
)

// behaviour makes a call, and returns an error unless the client got what it should.
type behaviour func(context.Context, *call) error

// judged sends the call's prompt and holds the reply to a rule.
func judged(ctx context.Context, c *call, rule func(*standin.Reply) error) error {
	reply, err := c.client.Send(ctx, c.prompt)
	if err != nil {
		return err
	}
	return rule(reply)
}

func unless(ok bool, want string, got *standin.Reply) error {
	if ok {
		return nil
	}
	return fmt.Errorf("want %s, got %d %.500q %v", want, got.Status, got.Raw, got.Violations)
}

func (c *call) isAnswer(r *standin.Reply) error {
	return cmp.Or(r.Err(), unless(strings.HasSuffix(r.Text(), opening+c.cue()), "its own answer", r))
}

func getsAnswer(ctx context.Context, c *call) error { return judged(ctx, c, c.isAnswer) }

func getsCall(ctx context.Context, c *call) error {
	c.prompt.Tools = standin.Tools(toolName)
	return judged(ctx, c, func(r *standin.Reply) error {
		return cmp.Or(r.Err(), unless(len(r.Calls()) == 1 && r.Calls()[0].Args == arguments(c), "its own tool call", r))
	})
}

func sendsMuch(ctx context.Context, c *call) error {
	c.prompt.System = strings.Repeat("Be brief. ", 40_000)
	return getsAnswer(ctx, c)
}

func bringsOwnTool(ctx context.Context, c *call) error {
	c.prompt.Tools = standin.Tools(toolName)
	return getsAnswer(ctx, c)
}

func getsError(ctx context.Context, c *call) error {
	return judged(ctx, c, func(r *standin.Reply) error {
		return unless(r.Status >= http.StatusTooManyRequests && len(r.Violations) == 0, "an error status", r)
	})
}

func getsHalf(ctx context.Context, c *call) error {
	return judged(ctx, c, func(r *standin.Reply) error {
		return unless(r.Status == http.StatusOK && r.Error != "" && !r.Ended, "an error event and no ending", r)
	})
}

func sendsHalf(ctx context.Context, c *call) error {
	path, body := c.client.Dialect.Encode(c.prompt)
	response, err := c.client.Post(ctx, path, body[:len(body)/2])
	if err != nil {
		return err
	}
	defer response.Body.Close()
	r := c.client.Dialect.Read(response)
	return unless(r.Status == http.StatusBadRequest && len(r.Violations) == 0, "a 400", r)
}

// post sends a body that declares a length, whatever it then gives.
func (c *call) post(ctx context.Context, path string, length int, body io.Reader) (*standin.Reply, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.client.URL+path, body)
	if err != nil {
		return nil, err
	}
	request.Header, request.ContentLength = c.client.Header, int64(length)
	response, err := c.client.HTTP.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	return c.client.Dialect.Read(response), nil
}

func sendsSlowly(ctx context.Context, c *call) error {
	path, body := c.client.Dialect.Encode(c.prompt)
	reply, err := c.post(ctx, path, len(body), &dawdler{from: bytes.NewReader(body), pauses: 10})
	if err != nil {
		return err
	}
	return c.isAnswer(reply)
}

// declaresMuch promises the largest body allowed, and gives up after a little of it.
func declaresMuch(ctx context.Context, c *call) error {
	path, body := c.client.Dialect.Encode(c.prompt)
	reply, err := c.post(ctx, path, 64<<20, io.MultiReader(strings.NewReader(padding(64<<10)), &dawdler{from: bytes.NewReader(body), pauses: 10}))
	if err != nil {
		return nil //nolint:nilerr // the client itself breaks the request off, and the tally checks what the daemon made of that
	}
	return unless(false, "no reply", reply)
}

func readsSlowly(ctx context.Context, c *call) error {
	response, err := c.client.Open(ctx, c.prompt)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	response.Body = io.NopCloser(&dawdler{from: response.Body, pauses: 10})
	return c.isAnswer(c.client.Dialect.Read(response))
}

// dawdler starts by taking a byte at a time, with a pause before each.
type dawdler struct {
	from   io.Reader
	pauses int
}

func (d *dawdler) Read(p []byte) (int, error) {
	if d.pauses > 0 && len(p) > 0 {
		d.pauses, p = d.pauses-1, p[:1]
		time.Sleep(20 * time.Millisecond)
	}
	return d.from.Read(p)
}

func leavesMidway(ctx context.Context, c *call) error { return leavesAfter(ctx, c, 0) }

func stopsReading(ctx context.Context, c *call) error { return leavesAfter(ctx, c, time.Second/2) }

// leavesAfter reads the first byte of an answer, and then nothing for a while.
func leavesAfter(ctx context.Context, c *call, pause time.Duration) error {
	response, err := c.client.Open(ctx, c.prompt)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return unless(false, "the start of an answer", c.client.Dialect.Read(response))
	}
	_, err = response.Body.Read(make([]byte, 1))
	time.Sleep(pause)
	return err
}

func leavesEarly(ctx context.Context, c *call) error {
	err := judged(ctx, c, func(r *standin.Reply) error { return unless(false, "no reply", r) })
	if errors.Is(err, context.Canceled) {
		return nil
	}
	return err
}
