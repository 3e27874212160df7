package proxy

import (
	"proxyd/internal/config"
	"proxyd/internal/llm"
	"proxyd/internal/route"
)

// endpoint is what a request's URL says of it.
type endpoint struct {
	dialect   llm.Dialect
	operation llm.Operation
	own       llm.Codec       // set where the bodies are not the dialect's usual ones
	passTo    config.Endpoint // the seat's route, for PassThrough
	kind      route.Kind      // set where the route itself says

	// Gemini's URLs say the rest.
	model   string
	stream  bool
	inArray bool // a stream without alt=sse, whose chunks are a JSON array
}

func (e *endpoint) codec() llm.Codec {
	if e.own != nil {
		return e.own
	}
	return e.dialect
}

// name is Record.Dialect, which sets embeddings apart.
func (e *endpoint) name() string {
	if e.operation == llm.Embed {
		return "embeddings"
	}
	return e.dialect.Name()
}

// atSeat is the seat's route for the request.
func (e *endpoint) atSeat(stream bool) config.Endpoint {
	switch {
	case e.operation == llm.Count:
		return config.CountTokens
	case e.operation == llm.Embed:
		return config.Embeddings
	case e.operation == llm.PassThrough:
		return e.passTo
	case stream:
		return config.GenerateStream
	}
	return config.Generate
}
