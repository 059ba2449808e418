package main

import (
	"encoding/json"
	"os"
	"testing"

	"github.com/pi-valet/pi-valet/internal/protocol"
)

func TestGeneratedFileIsCurrent(t *testing.T) {
	have, err := os.ReadFile("../../extension/protocol.gen.ts")
	if err != nil {
		t.Fatal(err)
	}
	if string(have) != generate() {
		t.Error("extension/protocol.gen.ts is stale: run make generate")
	}
}

func TestPackageHasTheProtocolsVersion(t *testing.T) {
	data, err := os.ReadFile("../../package.json")
	if err != nil {
		t.Fatal(err)
	}
	var manifest struct{ Version string }
	if err := json.Unmarshal(data, &manifest); err != nil || manifest.Version != protocol.Version {
		t.Errorf("package.json has version %q (%v), want %q", manifest.Version, err, protocol.Version)
	}
}
