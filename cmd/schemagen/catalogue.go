package main

import (
	"reflect"
	"slices"
	"strings"

	"github.com/allotproject/allot/lab/scenario"
	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/model/event"
	"github.com/allotproject/allot/pkg/wire/op"
)

// entry is one schema, and the subject that carries it if it is a message.
type entry struct {
	folder, name string
	goType       reflect.Type
	input        bool
	subject      string
	reply        string // the name of the entry that answers it
}

func (e entry) path() string { return e.folder + "/" + e.name + ".json" }

const user = "{user}"

func catalogue() []entry { return slices.Concat(filesAndMessages(), events(), operations()) }

func received[T any](folder, name, subject string) entry {
	return entry{folder: folder, name: name, goType: reflect.TypeFor[T](), input: true, subject: subject}
}

func sent[T any](folder, name, subject string) entry {
	return entry{folder: folder, name: name, goType: reflect.TypeFor[T](), subject: subject}
}

func filesAndMessages() []entry {
	return []entry{
		received[scenario.File]("files", "scenario", ""),
		sent[scenario.Result]("files", "scenario-result", ""),
		received[api.DemandSample]("messages", "demand", api.DemandSubject("{service}")),
		sent[api.Endpoints]("messages", "endpoints", api.EndpointsSubject("{service}")),
		sent[api.Plan]("messages", "plan", api.PlanSubject),
	}
}

func events() (entries []entry) {
	for _, kind := range event.Kinds {
		subject := "allot.events." + kind.Name
		switch kind.Type {
		case reflect.TypeFor[event.Allocation]():
			subject = "allot." + event.AllocationTopic("{node}")
		case reflect.TypeFor[event.DataOrdered]():
			subject = "allot." + event.OrdersTopic("{node}")
		}
		entries = append(entries, entry{folder: "events", name: kind.Name, goType: kind.Type, subject: subject})
	}
	return entries
}

func operations() (entries []entry) {
	for _, o := range op.Requests {
		folder, name, _ := strings.Cut(o.Schema, "/")
		entries = append(entries, entry{folder: folder, name: name, goType: o.Request.Type, input: true, subject: o.Subject(user)})
	}
	for _, o := range op.Queries {
		reply := entry{folder: "queries", name: o.Name + ".reply", goType: o.Reply}
		entries = append(entries, reply, entry{folder: "queries", name: o.Name + ".request", goType: o.Request.Type, input: true, subject: o.Subject(user), reply: reply.name})
	}
	return entries
}
