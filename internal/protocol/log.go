package protocol

import (
	"encoding/json"
	"log/slog"
	"os"
	"slices"
	"strings"
	"sync"
)

// loggable lists the keys whose text is never a user's or a model's. Numbers and booleans are always logged.
const loggable = "version host mode sessionId provider id thinking result level code customType failureId ended resetAt url account where call ability hostVersion"

// openLog returns the log that PI_VALET_LOG names, if any. Processes may share one file, and so do a command's hosts.
var openLog = sync.OnceValues(func() (*slog.Logger, error) {
	path := os.Getenv("PI_VALET_LOG")
	if path == "" {
		return nil, nil
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	return slog.New(slog.NewJSONHandler(file, nil)).With("pid", os.Getpid()), nil
})

// LogError says why the log that was asked for is not being written.
func LogError() error {
	_, err := openLog()
	return err
}

// Log adds a line to the log, if there is one. It must hold no text of a user's or a model's.
func Log(message string, args ...any) {
	if log, _ := openLog(); log != nil {
		log.Info(message, args...)
	}
}

func (c *Conn) record(direction string, at Place, message any) {
	if _, isAck := message.(Ack); c.log == nil || isAck {
		return
	}
	if entries, ok := message.(Entries); ok {
		c.log.Info(direction, "method", Method(message), "seq", at.Seq, "lines", len(entries.Lines))
		return
	}
	var params any
	data, _ := json.Marshal(message)
	_ = json.Unmarshal(data, &params)
	keys := strings.Fields(loggable)
	switch message := message.(type) {
	case Command:
		keys = append(keys, "name")
	case Footer:
		keys = append(keys, "text")
	case Fault:
		params = map[string]any{"fault": message.String()}
		keys = append(keys, "fault")
	default:
	}
	c.log.Info(direction, "method", Method(message), "seq", at.Seq, "params", withoutText(params, false, keys))
}

// withoutText replaces each string by its length, except under the given keys.
func withoutText(value any, keep bool, keys []string) any {
	switch v := value.(type) {
	case string:
		if !keep {
			return len(v)
		}
	case []any:
		for i := range v {
			v[i] = withoutText(v[i], false, keys)
		}
	case map[string]any:
		for key := range v {
			v[key] = withoutText(v[key], slices.Contains(keys, key), keys)
		}
	}
	return value
}
