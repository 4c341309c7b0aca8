package remote

import (
	"reflect"
	"unsafe"

	"github.com/asynkron/protoactor-go/actor"
)

// A Mailbox tells its length, but protoactor-go offers no way from an actor to its Mailbox. So the
// field is looked up by name and type. With a release that lacks it, mailboxes are not bounded.
var mailboxOffset, mailboxFound = func() (uintptr, bool) {
	field, found := reflect.TypeFor[actor.ActorProcess]().FieldByName("mailbox")
	return field.Offset, found && len(field.Index) == 1 && field.Type == reflect.TypeFor[actor.Mailbox]()
}()

// mailboxOf returns nil for a process that is no actor, such as a future or a router.
func mailboxOf(process actor.Process) actor.Mailbox {
	a, ok := process.(*actor.ActorProcess)
	if !ok || !mailboxFound {
		return nil
	}
	return *(*actor.Mailbox)(unsafe.Add(unsafe.Pointer(a), mailboxOffset))
}
