// Command tsgen writes the extension's view of the protocol: its types, version and command list.
package main

import (
	"encoding/json"
	"fmt"
	"log"
	"os"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/pi-valet/pi-valet/internal/base/appdir"
	"github.com/pi-valet/pi-valet/internal/base/proc"
	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/recovery/waitlist"
	"github.com/pi-valet/pi-valet/internal/session/record"
	"github.com/pi-valet/pi-valet/internal/session/transcript"
)

func main() {
	if err := os.WriteFile(os.Args[1], []byte(generate()), 0o644); err != nil {
		log.Fatal(err)
	}
}

type generator struct {
	strings.Builder
	queue []reflect.Type
}

func generate() string {
	var g generator
	g.WriteString("// Generated from internal/protocol by `make generate`. Do not edit.\n")
	commands, _ := json.MarshalIndent(protocol.Commands, "", "\t")
	fmt.Fprintf(&g, "\nexport const version: string = %q;\n", protocol.Version)
	fmt.Fprintf(&g, "\nexport const commands: %s = %s;\n", g.typeOf(reflect.TypeOf(protocol.Commands)), commands)
	fmt.Fprintf(&g, "\nexport const waitFlag: string = %q;\n", protocol.WaitFlag)
	constant(&g, "starterVariable", protocol.StarterVariable)
	constant(&g, "sessionVariable", protocol.SessionVariable)
	constant(&g, "entryTypes", map[string]any{
		"name": record.NameType, "wait": record.WaitType, "fallback": record.FallbackType, "takeover": record.TakeoverType,
		"subagent": record.SubagentType, "queue": record.QueueType, "queuedMessage": record.QueuedMessageType,
		"prefix": transcript.OwnEntryPrefix, "adopted": transcript.AdoptedEntryTypes,
	})
	constant(&g, "stateFolder", map[string]any{"unix": appdir.StateParts("linux"), "windows": appdir.StateParts("windows")})
	constant(&g, "locks", map[string]any{"variable": proc.LockVariable, "folder": proc.LockFolder})
	constant(&g, "waitsFolder", waitlist.Folder)
	table(&g, "Events", protocol.Events)
	table(&g, "Effects", protocol.Effects)
	for i := 0; i < len(g.queue); i++ {
		g.declare(g.queue[i])
	}
	return g.String()
}

func constant(g *generator, name string, value any) {
	literal, _ := json.Marshal(value)
	fmt.Fprintf(g, "\nexport const %s = %s as const;\n", name, literal)
}

func table[M any](g *generator, name string, messages []M) {
	fmt.Fprintf(g, "\nexport interface %s {\n", name)
	for _, message := range messages {
		fmt.Fprintf(g, "\t%s: %s;\n", protocol.Method(message), g.typeOf(reflect.TypeOf(message)))
	}
	g.WriteString("}\n")
}

func (g *generator) declare(t reflect.Type) {
	if t.NumField() == 0 {
		fmt.Fprintf(g, "\nexport type %s = Record<string, never>;\n", t.Name())
		return
	}
	fmt.Fprintf(g, "\nexport interface %s {\n", t.Name())
	for _, field := range reflect.VisibleFields(t) {
		if field.Anonymous {
			g.typeOf(field.Type)
			continue
		}
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		if options == "omitempty" || options == "omitzero" {
			name += "?"
		}
		spelt := strings.ReplaceAll(field.Tag.Get("ts"), "'", `"`)
		if spelt == "" {
			spelt = g.typeOf(field.Type)
		}
		fmt.Fprintf(g, "\t%s: %s;\n", name, spelt)
	}
	g.WriteString("}\n")
}

// typeOf spells a type, and queues the structs in it to be declared.
func (g *generator) typeOf(t reflect.Type) string {
	switch t {
	case reflect.TypeFor[time.Time]():
		return "string"
	case reflect.TypeFor[json.RawMessage](), reflect.TypeFor[any]():
		return "unknown"
	}
	switch t.Kind() {
	case reflect.String:
		return "string"
	case reflect.Bool:
		return "boolean"
	case reflect.Int, reflect.Float64:
		return "number"
	case reflect.Pointer:
		return g.typeOf(t.Elem())
	case reflect.Slice:
		return g.typeOf(t.Elem()) + "[]"
	case reflect.Map:
		return "Record<string, " + g.typeOf(t.Elem()) + ">"
	default:
	}
	if !slices.Contains(g.queue, t) {
		g.queue = append(g.queue, t)
	}
	return t.Name()
}
