package device

import "context"

// ruin is an end that requests which are only waiting must hear of: a device's fault, or a Free.
type ruin struct {
	ctx    context.Context //nolint:containedctx // for its list of watchers
	befall context.CancelCauseFunc
}

func newRuin() ruin {
	ctx, cancel := context.WithCancelCause(context.Background())
	return ruin{ctx, cancel}
}

// OnRuin has ruined called, on a goroutine of its own and perhaps twice, if the memory is freed or
// its device fails before the work ends.
func (w *Work) OnRuin(ruined func(error)) {
	for _, r := range [...]ruin{w.span.memory.lost, w.span.Device().broken} {
		stop := context.AfterFunc(r.ctx, func() { ruined(context.Cause(r.ctx)) })
		w.Defer(func() { stop() })
	}
}
