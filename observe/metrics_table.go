package observe

import "go.opentelemetry.io/otel/attribute"

type instrumentKind int

const (
	counter instrumentKind = iota
	level                  // rises and falls
	age                    // measured in nanoseconds, and reported in seconds
)

type instrument struct {
	kind             instrumentKind
	name, unit, help string
	keys             []attribute.Key
}

var instruments []*instrument

func define(kind instrumentKind, name, unit, help string, keys ...attribute.Key) *instrument {
	i := &instrument{kind, name, unit, help, keys}
	instruments = append(instruments, i)
	return i
}

var (
	operations    = define(counter, "weft.operations", "{operation}", "Messages and one-sided operations begun.", "direction", "protocol")
	payload       = define(counter, "weft.payload", "By", "Their payloads.", "direction", "protocol")
	stalls        = define(counter, "weft.stalls", "{stall}", "Times that a peer has held sends back, for want of room.")
	fallbacks     = define(counter, "weft.fallbacks", "{fallback}", "Times that a faster way did not work.")
	unhandled     = define(counter, "weft.active.unhandled", "{message}", "Active messages that had no handler.")
	handlerPanics = define(counter, "weft.active.panics", "{panic}", "Handlers of active messages that panicked.")
	endpoints     = define(level, "weft.endpoints", "{endpoint}", "Open endpoints.", "transport")
	lanes         = define(level, "weft.lanes", "{lane}", "Open lanes.", "transport", "state")
	posted        = define(level, "weft.posted", "{receive}", "Receives that wait for a message.", "space")
	unmatched     = define(level, "weft.unmatched", "{message}", "Messages that wait for a receive.", "space")
	postedAge     = define(age, "weft.posted.age", "s", "How long the oldest receive has waited.", "space")
	unmatchedAge  = define(age, "weft.unmatched.age", "s", "How long the oldest unmatched message has waited.", "space")
	sendAge       = define(age, "weft.send.age", "s", "How long the oldest unfinished send has waited.")
	stalledFlows  = define(level, "weft.flows.stalled", "{flow}", "Pairs of an endpoint and a space whose sender is held back now.", "direction")
	memory        = define(level, "weft.memory", "By", "Memory held.", "use")
	creditLent    = define(level, "weft.credit.lent", "By", "Credit that senders have borrowed.")
	creditPool    = define(level, "weft.credit.pool", "By", "All the credit that senders may borrow.")
)
