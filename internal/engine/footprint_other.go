//go:build !linux

package engine

func releaseCode() {}

// YieldToHost does nothing on this system.
func YieldToHost() {}
