// Package protocol defines what the extension and the engine say to each other:
// events from the host, and effects for it to perform. The extension's types are generated from it.
package protocol

//go:generate go run ../../scripts/tsgen ../../extension/protocol.gen.ts

// Version is the release. An extension talks only to an engine of exactly its own version.
const Version = "0.3.0"
