package main

import (
	"strings"

	"github.com/asynkron/protoactor-go/actor"
	"google.golang.org/protobuf/types/known/emptypb"
	"google.golang.org/protobuf/types/known/wrapperspb"
)

// echo answers a number with itself, and a text with itself and its header's "trace".
func echo(ctx actor.Context) {
	switch message := ctx.Message().(type) {
	case *wrapperspb.Int64Value:
		ctx.Respond(message)
	case *wrapperspb.StringValue:
		text := message.Value
		if header := ctx.MessageHeader(); header != nil && header.Get("trace") != "" {
			text += " traced as " + header.Get("trace")
		}
		ctx.Respond(wrapperspb.String(text))
	}
}

// counter counts numbers, and says how many when asked.
type counter struct{ count int64 }

func (c *counter) Receive(ctx actor.Context) {
	switch ctx.Message().(type) {
	case *wrapperspb.Int64Value:
		c.count++
	case *emptypb.Empty:
		ctx.Respond(wrapperspb.Int64(c.count))
	}
}

// recorder keeps texts, says which when asked, and panics at a bool.
type recorder struct{ texts []string }

func (r *recorder) Receive(ctx actor.Context) {
	switch message := ctx.Message().(type) {
	case *wrapperspb.StringValue:
		r.texts = append(r.texts, message.Value)
	case *wrapperspb.BoolValue:
		panic("asked to")
	case *emptypb.Empty:
		ctx.Respond(wrapperspb.String("[" + strings.Join(r.texts, " ") + "]"))
	}
}
