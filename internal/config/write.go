package config

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/pi-valet/pi-valet/internal/base/appdir"
	"github.com/pi-valet/pi-valet/internal/base/files"
	"github.com/pi-valet/pi-valet/internal/protocol"
)

const lockTimeout = 3 * time.Second

// CreateNaming writes the default naming settings if there is no file. It never overwrites one.
func CreateNaming(agentDir string) error {
	data, err := json.MarshalIndent(DefaultNaming(), "", "  ")
	if err != nil {
		return err
	}
	if err := makeAgentDir(agentDir); err != nil {
		return err
	}
	// Until the one write below, readers see an empty file, which also means the defaults.
	path := filepath.Join(agentDir, namingFile().name)
	out, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if errors.Is(err, fs.ErrExist) {
		return nil
	} else if err != nil {
		return err
	}
	_, err = out.Write(append(data, '\n'))
	if err = errors.Join(err, out.Close()); err != nil {
		os.Remove(path)
	}
	return err
}

// SetQuota saves one quota setting atomically, and keeps the rest of the file as it is.
// It refuses a value that is not allowed, and a file that it cannot read.
func SetQuota(agentDir, key string, value any) error {
	f := quotaFile()
	s, known := f.setting(key)
	if !known {
		return errors.New(f.unknownKey(key))
	}
	given, err := json.Marshal(value)
	accepted, ok := s.read(string(given))
	if err != nil || !ok {
		return fmt.Errorf("%q must be %s", key, s.allowed)
	}
	literal, err := json.Marshal(accepted)
	if err != nil {
		return err
	}

	if err := makeAgentDir(agentDir); err != nil {
		return err
	}
	path := filepath.Join(agentDir, f.name)
	// The settings file is replaced on each save, so it cannot carry the lock itself.
	unlock, err := appdir.Lock(filepath.Join(agentDir, "."+f.name+".lock"), lockTimeout)
	if err != nil {
		return fmt.Errorf("%s cannot be locked for saving: %w", path, err)
	}
	defer unlock()

	doc, err := readDocument(path)
	if err != nil {
		return fmt.Errorf("%w; fix the file first", err)
	}
	doc.set(key, literal)
	if err := replaceFile(path, doc.pack()); err != nil {
		return fmt.Errorf("%s cannot be saved: %w", path, err)
	}
	return nil
}

// AddFallbackModel puts a model at the end of fallbackModels. It refuses a list that it cannot read, which would be lost.
func AddFallbackModel(agentDir string, model protocol.Model) error {
	const key = "fallbackModels"
	settings, problems := LoadQuota(agentDir)
	if i := slices.IndexFunc(problems, func(p Problem) bool { return p.Key == key }); i >= 0 {
		return errors.New(problems[i].Message)
	}
	if slices.Contains(settings.Fallbacks(), model) {
		return nil
	}
	return SetQuota(agentDir, key, append(settings.FallbackModels, model.String()))
}

func makeAgentDir(agentDir string) error {
	if agentDir == "" {
		return errors.New("the host has no agent directory to save settings in")
	}
	return os.MkdirAll(agentDir, 0o700)
}

// replaceFile writes through symbolic links, which is how dotfile managers place settings.
func replaceFile(path, content string) error {
	if len(content) > maxFileSize {
		return fmt.Errorf("it would be larger than %d KiB", maxFileSize>>10)
	}
	if _, err := os.Lstat(path); err == nil {
		if path, err = filepath.EvalSymlinks(path); err != nil {
			return fmt.Errorf("it is a broken link: %w", err)
		}
		if info, err := os.Stat(path); err == nil && info.Mode().Perm()&0o222 == 0 {
			return errors.New("it is read-only")
		}
	}
	return files.Replace(path, []byte(content))
}
