// Package conformance holds only tests. They send each client dialect through the real proxy to each
// seat dialect, with the strict stand-ins at both ends as judges.
package conformance
