package install

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	"github.com/pi-valet/pi-valet/internal/base/files"
)

// change is a file as it should be.
type change struct {
	path    string
	content []byte
	mode    fs.FileMode
}

// apply writes every file that differs beside its place, and only then renames them all. So a full disk
// leaves the old release whole, and a running binary is never written to.
func apply(changes ...change) (changed bool, err error) {
	staged := map[string]string{}
	defer func() {
		for _, temp := range staged {
			os.Remove(temp)
		}
	}()
	for _, c := range changes {
		if c.isDone() {
			continue
		}
		if staged[c.path], err = c.stage(); err != nil {
			return false, fmt.Errorf("cannot write %s: %w", c.path, err)
		}
	}
	for _, c := range changes {
		if temp, ok := staged[c.path]; ok {
			if isWindowsBinary(c.path) {
				if err := remove(c.path); err != nil {
					return changed, err
				}
			}
			if err := files.Rename(temp, c.path); err != nil {
				return changed, err
			}
			changed = true
		}
	}
	return changed, nil
}

func (c change) isDone() bool {
	info, err := os.Stat(c.path)
	if err != nil || runtime.GOOS != "windows" && info.Mode()&0o100 != c.mode&0o100 {
		return false
	}
	current, err := os.ReadFile(c.path)
	return err == nil && bytes.Equal(current, c.content)
}

func (c change) stage() (string, error) {
	if err := os.MkdirAll(filepath.Dir(c.path), 0o755); err != nil {
		return "", err
	}
	temp, err := os.CreateTemp(filepath.Dir(c.path), ".pi-valet-new-")
	if err != nil {
		return "", err
	}
	_, err = temp.Write(c.content)
	return temp.Name(), errors.Join(err, temp.Chmod(c.mode), temp.Sync(), temp.Close())
}

func remove(path string) error {
	if !isWindowsBinary(path) {
		return files.Remove(path)
	}
	ClearOldBinaries(path)
	if err := os.Remove(path); err == nil || errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return setAside(path)
}
