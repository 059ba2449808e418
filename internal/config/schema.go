package config

import (
	"encoding/json"
	"maps"
	"strings"
)

//go:generate go run ./schemagen ../../schemas

// Schemas returns the JSON schema of each settings file, by the schema's file name.
func Schemas() (map[string][]byte, error) {
	schemas := map[string][]byte{}
	for _, f := range []file{namingFile(), quotaFile()} {
		data, err := json.MarshalIndent(f.schema(), "", "\t")
		if err != nil {
			return nil, err
		}
		schemas[strings.TrimSuffix(f.name, ".json")+".schema.json"] = append(data, '\n')
	}
	return schemas, nil
}

func (f file) schema() schema {
	properties := schema{schemaKey: schema{"type": "string", "description": "Where an editor finds this schema."}}
	for _, key := range f.ignored {
		properties[key] = schema{"deprecated": true, "description": "Ignored."}
	}
	for _, s := range f.settings {
		property := maps.Clone(s.schema)
		property["description"] = s.doc + " Must be " + s.allowed + "."
		property["default"] = f.defaultOf(s)
		properties[s.key] = property
	}
	return schema{
		schemaKey:              "http://json-schema.org/draft-07/schema#",
		"title":                f.title,
		"type":                 "object",
		"properties":           properties,
		"additionalProperties": false,
		// Editors built on VS Code's JSON service read these two.
		"allowComments":       true,
		"allowTrailingCommas": true,
	}
}
