package standin

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
)

// Client speaks one dialect to a server.
type Client struct {
	Dialect Dialect
	URL     string       // with no /v1
	Key     string       // sent in the dialect's own header, if set
	Header  http.Header  // added to each request
	HTTP    *http.Client // by default http.DefaultClient
}

// With returns a client that also sends this header.
func (c Client) With(name, value string) Client {
	c.Header = c.Header.Clone()
	if c.Header == nil {
		c.Header = http.Header{}
	}
	c.Header.Set(name, value)
	return c
}

// Send asks for an answer and reads all of it. The error is for a request that
// got no response; whatever went wrong later is in the reply.
func (c Client) Send(ctx context.Context, conv Conversation) (*Reply, error) {
	response, err := c.Open(ctx, conv)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	reply := c.Dialect.Read(response)
	reply.expect(reply.Status != http.StatusOK || reply.Streamed == conv.Stream,
		"asked for stream=%t, got %s", conv.Stream, response.Header.Get("Content-Type"))
	return reply, nil
}

// Open is Send up to the headers. The caller reads the body, with [Dialect.Read] say, and closes it.
func (c Client) Open(ctx context.Context, conv Conversation) (*http.Response, error) {
	path, body := c.Dialect.Encode(conv)
	return c.Post(ctx, path, body)
}

// Post sends any body with the client's headers. The caller closes the response.
func (c Client) Post(ctx context.Context, path string, body []byte) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.URL+path, bytes.NewReader(body))
	if err != nil {
		return nil, fmt.Errorf("build a %s request: %w", c.Dialect, err)
	}
	request.Header.Set("Content-Type", "application/json")
	if c.Dialect == Messages {
		request.Header.Set("Anthropic-Version", "2023-06-01")
	}
	switch {
	case c.Key == "":
	case c.Dialect == Messages:
		request.Header.Set("X-Api-Key", c.Key)
	case c.Dialect == Gemini:
		request.Header.Set("X-Goog-Api-Key", c.Key)
	default:
		request.Header.Set("Authorization", "Bearer "+c.Key)
	}
	for name, values := range c.Header {
		request.Header[http.CanonicalHeaderKey(name)] = values
	}
	return cmp.Or(c.HTTP, http.DefaultClient).Do(request)
}

// Encode returns the path, with its query, and the body of a request for c.
// It panics if a schema or a call's arguments must be JSON and are not.
func (d Dialect) Encode(c Conversation) (path string, body []byte) {
	path, request := d.codec().encode(c)
	body = marshal(request)
	if c.Extra == nil {
		return path, body
	}
	var fields map[string]json.RawMessage
	_ = json.Unmarshal(body, &fields) // An object that was just marshalled.
	if extra := marshal(c.Extra); string(extra) != "null" {
		_ = json.Unmarshal(extra, &fields) // So is this.
	}
	return path, marshal(fields)
}
