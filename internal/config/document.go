package config

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/tailscale/hujson"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/pi-valet/pi-valet/internal/base/files"
)

const (
	maxFileSize = 256 << 10
	utf8BOM     = "\uFEFF"
)

// document is a settings file with its comments and layout.
type document struct {
	// text is UTF-8 with LF line ends; the offsets in root refer to it.
	text   []byte
	root   hujson.Value
	object *hujson.Object
	bom    bool
	crlf   bool
}

// member is one key of a document.
type member struct {
	key string
	// json is the value, with no comments or spaces.
	json string
	line int
}

// readDocument reads an absent file as an empty one. Its errors name the file.
func readDocument(path string) (*document, error) {
	raw, err := readSmallFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
			err = pathErr.Err
		}
		return nil, fmt.Errorf("%s cannot be read: %w", path, err)
	}
	doc, err := parseDocument(raw)
	if err != nil {
		return nil, fmt.Errorf("%s, %w", path, err)
	}
	return doc, nil
}

func readSmallFile(path string) ([]byte, error) {
	info, err := os.Stat(path)
	target, _ := os.Readlink(path)
	switch {
	case errors.Is(err, fs.ErrNotExist) && target != "":
		return nil, fmt.Errorf("it is a link to %q, which does not exist", target)
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular(): // opening a pipe would block
		return nil, errors.New("it is not a regular file")
	case info.Size() > maxFileSize:
		return nil, fmt.Errorf("it is larger than %d KiB", maxFileSize>>10)
	}
	return files.Read(path)
}

// parseDocument's errors begin with the line.
func parseDocument(raw []byte) (*document, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), raw)
	if err != nil {
		return nil, fmt.Errorf("line 1: %w", err)
	}
	doc := &document{bom: bytes.HasPrefix(raw, []byte(utf8BOM)), crlf: bytes.Contains(text, []byte("\r\n"))}
	doc.text = []byte(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text)))
	for i, line := range bytes.Split(doc.text, []byte("\n")) {
		if !utf8.Valid(line) || bytes.IndexByte(line, 0) >= 0 {
			return nil, fmt.Errorf("line %d: not UTF-8 text (save the file as UTF-8)", i+1)
		}
	}
	if len(doc.text) > 0 && !bytes.HasSuffix(doc.text, []byte("\n")) {
		doc.text = append(doc.text, '\n') // ends a last // comment
	}

	if doc.root, err = hujson.Parse(doc.text); err != nil {
		// A file with nothing but comments and spaces has no settings.
		var blankErr error
		if doc.root, blankErr = hujson.Parse([]byte(string(doc.text) + "{}\n")); blankErr != nil {
			return nil, syntaxError(err)
		}
	}
	var ok bool
	if doc.object, ok = doc.root.Value.(*hujson.Object); !ok {
		return nil, fmt.Errorf("line %d: the settings must be one { … } object", doc.lineAt(doc.root.StartOffset))
	}
	return doc, nil
}

// syntaxError keeps the parser's position and cause. It drops the literal that the parser quotes,
// which can be of any length and hold anything.
func syntaxError(err error) error {
	message := strings.TrimPrefix(err.Error(), "hujson: ")
	if position, _, found := strings.Cut(message, "invalid literal"); found {
		message = position + `not valid JSON (keys and text go in plain "double quotes")`
	}
	if strings.ContainsAny(message, "“”‘’") {
		message += ` (keys and text go in plain "double quotes")`
	}
	return errors.New(message)
}

func (d *document) lineAt(offset int) int {
	return 1 + bytes.Count(d.text[:offset], []byte("\n"))
}

func keyOf(m hujson.ObjectMember) string {
	return m.Name.Value.(hujson.Literal).String()
}

func (d *document) members() []member {
	members := make([]member, len(d.object.Members))
	for i, m := range d.object.Members {
		value := m.Value.Clone()
		value.Minimize()
		members[i] = member{key: keyOf(m), json: value.String(), line: d.lineAt(m.Name.StartOffset)}
	}
	return members
}

// set replaces every value of key, or adds the key at the end.
func (d *document) set(key string, value hujson.Literal) {
	members := d.object.Members
	found := false
	for i := range members {
		if strings.EqualFold(keyOf(members[i]), key) {
			members[i].Value.Value, found = value, true
		}
	}
	if found {
		return
	}

	added := hujson.ObjectMember{
		Name:  hujson.Value{Value: hujson.String(key)},
		Value: hujson.Value{BeforeExtra: hujson.Extra(" "), Value: value},
	}
	indent := "  "
	if len(members) > 0 {
		last := members[len(members)-1]
		before := string(last.Name.BeforeExtra)
		if i := strings.LastIndexByte(before, '\n'); i >= 0 && strings.TrimSpace(before[i:]) == "" {
			indent = before[i+1:]
		}
		if last.Value.AfterExtra != nil {
			added.Value.AfterExtra = hujson.Extra{} // keeps the trailing comma
		}
	}
	// Comments before the closing brace stay with the key that they follow.
	added.Name.BeforeExtra = hujson.Extra(strings.TrimRight(string(d.object.AfterExtra), " \t\n") + "\n" + indent)
	d.object.AfterExtra = hujson.Extra("\n")
	d.object.Members = append(members, added)
}

// pack returns the document as UTF-8, with the line ends and UTF-8 byte-order mark that it came with.
func (d *document) pack() string {
	text := d.root.String()
	if d.crlf {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	if d.bom {
		text = utf8BOM + text
	}
	return text
}
