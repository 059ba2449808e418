// Package title holds what the two ways of naming share: a title's segments, limits and final format,
// the kinds of work, and the reading of a conversation's words. It is pure.
package title

// Title is a name in segments. The plain styles use Topic alone.
type Title struct{ Type, Topic, Progress string }
