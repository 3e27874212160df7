package route

// Kind is what a client makes a request for.
type Kind string

// The kinds.
const (
	Main       Kind = "main"
	Planning   Kind = "plan"
	Subagent   Kind = "subagent"
	Compaction Kind = "compaction"
	Search     Kind = "search"
	Safety     Kind = "safety" // a check of whether an action may run
	Background Kind = "background"
)

// IsSide reports whether the client makes the request for its own purposes, so that no person reads the answer as it stands.
func (k Kind) IsSide() bool { return k != Main && k != Planning }
