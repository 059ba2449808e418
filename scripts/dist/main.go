// Command dist builds a release: an archive for each platform, the npm packages, and their checksums.
// It runs from the repository's root.
package main

import (
	"crypto/sha256"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/pi-valet/pi-valet/internal/cli/install"
	"github.com/pi-valet/pi-valet/internal/protocol"
)

var platforms = []install.Platform{
	{OS: "linux", Arch: "amd64"}, {OS: "linux", Arch: "arm64"},
	{OS: "darwin", Arch: "amd64"}, {OS: "darwin", Arch: "arm64"},
	{OS: "windows", Arch: "amd64"}, {OS: "windows", Arch: "arm64"},
}

// files are contents by slash-separated path.
type files = map[string][]byte

func main() {
	out := flag.String("out", "dist", "the directory to write to")
	native := flag.Bool("native", false, "build only this platform's binary")
	flag.Parse()
	chosen := platforms
	if *native {
		chosen = []install.Platform{install.ThisPlatform()}
	}
	if err := release(*out, chosen); err != nil {
		fmt.Fprintln(os.Stderr, "dist:", err)
		os.Exit(1)
	}
}

func release(out string, chosen []install.Platform) error {
	if err := os.MkdirAll(filepath.Join(out, "npm"), 0o755); err != nil {
		return err
	}
	var checksums []byte
	for _, platform := range chosen {
		binary, err := build(platform)
		if err != nil {
			return fmt.Errorf("building for %s/%s: %w", platform.OS, platform.Arch, err)
		}
		name, archive, err := platformArchive(platform, binary)
		if err != nil {
			return err
		}
		checksums = fmt.Appendf(checksums, "%x  %s\n", sha256.Sum256(archive), name)
		if err := save(filepath.Join(out, name), archive); err != nil {
			return err
		}
		if err := savePlatformPackage(out, platform, binary); err != nil {
			return err
		}
	}
	if err := saveMainPackage(out); err != nil {
		return err
	}
	return save(filepath.Join(out, "checksums.txt"), checksums)
}

// build goes through make, which has the compiler's flags.
func build(platform install.Platform) ([]byte, error) {
	dir, err := os.MkdirTemp("", "pi-valet-dist-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, platform.Executable())
	cmd := exec.Command("make", "--silent", "build", "VALET="+path)
	cmd.Env = append(os.Environ(), "GOOS="+platform.OS, "GOARCH="+platform.Arch)
	cmd.Stdout, cmd.Stderr = os.Stderr, os.Stderr
	if err := cmd.Run(); err != nil {
		return nil, err
	}
	return os.ReadFile(path)
}

func platformArchive(platform install.Platform, binary []byte) (name string, archive []byte, err error) {
	contents, err := read("LICENSE", "README.md", "CHANGELOG.md", "docs/*.*")
	if err != nil {
		return "", nil, err
	}
	contents[platform.Executable()] = binary
	folder := fmt.Sprintf("%s-%s-%s-%s", install.Name, protocol.Version, platform.OS, platform.Arch)
	if platform.OS == "windows" {
		archive, err = zipped(folder, contents)
		return folder + ".zip", archive, err
	}
	archive, err = tarball(folder, contents, platform.Executable())
	return folder + ".tar.gz", archive, err
}

// read returns the repository's files that match the patterns.
func read(patterns ...string) (files, error) {
	contents := files{}
	for _, pattern := range patterns {
		paths, err := filepath.Glob(pattern)
		if err != nil {
			return nil, err
		}
		for _, path := range paths {
			if contents[filepath.ToSlash(path)], err = os.ReadFile(path); err != nil {
				return nil, err
			}
		}
	}
	return contents, nil
}

func sortedNames(contents files) []string { return slices.Sorted(maps.Keys(contents)) }

func save(path string, data []byte) error {
	fmt.Printf("%8d kB  %s\n", (len(data)+999)/1000, path)
	return os.WriteFile(path, data, 0o644)
}
