// Package config reads and writes the two settings files in a host's agent directory.
// Each setting is defined once; that definition gives its check, its warning and its JSON schema.
package config

// Problem is something wrong with a settings file, worded for the user.
type Problem struct {
	Message string
	// Unreadable is set when the whole file could not be used, so that every setting has its default.
	Unreadable bool
}
