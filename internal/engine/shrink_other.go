//go:build !linux

package engine

func releaseCode() {}
