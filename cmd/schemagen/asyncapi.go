package main

import (
	"fmt"
	"strings"

	"github.com/allotproject/allot/pkg/model/event"
)

// The part of AsyncAPI 3.0 that allot needs.
type (
	document struct {
		AsyncAPI    string               `json:"asyncapi"`
		Info        info                 `json:"info"`
		ContentType string               `json:"defaultContentType"`
		Channels    map[string]channel   `json:"channels"`
		Operations  map[string]operation `json:"operations"`
	}
	info struct {
		Title   string `json:"title"`
		Version string `json:"version"`
	}
	channel struct {
		Address    *string             `json:"address"` // null for a reply's inbox
		Parameters map[string]struct{} `json:"parameters,omitempty"`
		Messages   map[string]message  `json:"messages"`
	}
	message struct {
		Payload ref `json:"payload"`
	}
	operation struct {
		Action  string `json:"action"`
		Channel ref    `json:"channel"`
		Reply   *reply `json:"reply,omitempty"`
	}
	reply struct {
		Channel ref `json:"channel"`
	}
	ref struct {
		To string `json:"$ref"`
	}
)

// asyncAPI describes the subjects from allot's side: it receives inputs and sends the rest.
func asyncAPI(entries []entry) document {
	doc := document{
		AsyncAPI: "3.0.0", Info: info{Title: "allot", Version: fmt.Sprint(event.Version)}, ContentType: "application/json",
		Channels: map[string]channel{}, Operations: map[string]operation{},
	}
	for _, e := range entries {
		c := channel{Messages: map[string]message{e.name: {Payload: ref{"./" + e.path()}}}, Parameters: map[string]struct{}{}}
		if e.subject == "" {
			if e.folder == "queries" {
				doc.Channels[e.name] = c
			}
			continue
		}
		c.Address = &e.subject
		for token := range strings.SplitSeq(e.subject, ".") {
			if strings.HasPrefix(token, "{") {
				c.Parameters[strings.Trim(token, "{}")] = struct{}{}
			}
		}
		op := operation{Action: "send", Channel: ref{"#/channels/" + e.name}}
		if e.input {
			op.Action = "receive"
		}
		if e.reply != "" {
			op.Reply = &reply{Channel: ref{"#/channels/" + e.reply}}
		}
		doc.Channels[e.name], doc.Operations[e.name] = c, op
	}
	return doc
}
