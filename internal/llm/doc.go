// Package llm is the neutral model of a request and its reply. Each dialect parses to it and writes
// from it, so no dialect knows of another.
//
// The dialects and package translate use these words beside those of docs/concepts.md:
//   - The target is the seat and model that a request is being written for. A [Fit] describes it.
//   - A request or reply passes, or is untranslated, when client and seat share a dialect. Its bytes are
//     then patched and not rewritten.
//   - The plain form is a request made simple enough for any dialect to write: see [Request].
//   - A proof is what a seat needs in order to take its own signed reasoning back. A seal wraps a proof
//     so that a client of another dialect can carry it: see [Seal].
//   - Reasoning is disowned if it must be kept from the target, which did not issue it or has refused it.
//   - A note names something that was left out or changed, for x-sanctum-dropped: see [Notes].
//   - A frame is one server-sent event on the wire. An [Event] is one neutral step of a reply.
package llm
