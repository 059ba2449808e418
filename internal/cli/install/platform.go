package install

import (
	"cmp"
	"runtime"
)

// Platform is a system and a processor, as Go names them.
type Platform struct{ OS, Arch string }

// ThisPlatform is the one that the program runs on.
func ThisPlatform() Platform { return Platform{runtime.GOOS, runtime.GOARCH} }

// Executable is the binary's file name.
func (p Platform) Executable() string {
	if p.OS == "windows" {
		return Name + ".exe"
	}
	return Name
}

// Node returns the names that Node has for the platform.
func (p Platform) Node() (os, cpu string) {
	names := map[string]string{"windows": "win32", "amd64": "x64"}
	return cmp.Or(names[p.OS], p.OS), cmp.Or(names[p.Arch], p.Arch)
}

// Package is the npm package that holds the binary.
func (p Platform) Package() string {
	os, cpu := p.Node()
	return Name + "-" + os + "-" + cpu
}
