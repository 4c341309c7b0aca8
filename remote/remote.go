package remote

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"maps"
	"sync"

	"github.com/asynkron/protoactor-go/actor"
	"github.com/asynkron/protoactor-go/eventstream"
	"github.com/asynkron/protoactor-go/extensions"

	"github.com/weft/weft"
	"github.com/weft/weft/remote/internal/frame"
)

var extensionID = extensions.NextExtensionID()

// Remote makes an actor system a node, whose actors talk to those of other nodes.
type Remote struct {
	system  *actor.ActorSystem
	given   *Config
	blocked BlockList
	reports throttle

	// Fixed by Start.
	config       Config
	worker       *weft.Worker
	space        *weft.Space
	listener     *weft.Listener
	activator    *actor.PID
	subscription *eventstream.Subscription
	readers      sync.WaitGroup

	mu        sync.Mutex // never held while taking another lock, or running a program's code
	phase     phase
	kinds     map[string]*actor.Props
	outbounds map[string]*outbound   // by address
	connected map[string][]*outbound // by the peer's system, which may have several addresses
	inbounds  map[origin]*inbound
}

type phase uint8

const (
	unstarted phase = iota
	running
	stopped
)

// NewRemote adds remoting to an actor system. [Remote.Start] must follow.
func NewRemote(actorSystem *actor.ActorSystem, config *Config) *Remote {
	r := &Remote{
		system:    actorSystem,
		given:     config,
		kinds:     map[string]*actor.Props{},
		outbounds: map[string]*outbound{},
		connected: map[string][]*outbound{},
		inbounds:  map[origin]*inbound{},
	}
	maps.Copy(r.kinds, config.Kinds)
	actorSystem.Extensions.Register(r)
	return r
}

// GetRemote returns what [NewRemote] has added to an actor system, or nil.
func GetRemote(actorSystem *actor.ActorSystem) *Remote {
	r, _ := actorSystem.Extensions.Get(extensionID).(*Remote)
	return r
}

// ExtensionID makes a Remote an extension of its actor system.
func (r *Remote) ExtensionID() extensions.ExtensionID { return extensionID }

// BlockList returns the systems that this node refuses.
func (r *Remote) BlockList() *BlockList { return &r.blocked }

// Worker returns the node's worker, for package observe. It is nil before Start, and Shutdown closes it.
func (r *Remote) Worker() *weft.Worker { return r.worker }

// Logger returns the actor system's logger, to which the node reports.
func (r *Remote) Logger() *slog.Logger { return r.system.Logger() }

// Start listens, and gives the actor system its address: spawn the actors that other nodes are
// to answer after it. It panics with an error if it cannot, as when the host is beyond loopback
// and there is neither a secret nor TLS.
func (r *Remote) Start() {
	if err := r.start(); err != nil {
		panic(fmt.Errorf("remote: starting at %s: %w", r.given.Address(), err))
	}
	r.Logger().Info("remote: started", "address", r.system.Address())
}

func (r *Remote) start() (err error) {
	if _, taken := r.system.ProcessRegistry.GetLocal(activatorName); taken {
		return fmt.Errorf("the actor system has an actor named %q, so a node is running", activatorName)
	}
	r.config = r.given.completed()
	if r.worker, err = weft.NewWorker(r.config.WorkerOptions...); err != nil {
		return err
	}
	if err := r.listen(); err != nil {
		_ = r.worker.Close()
		return err
	}
	r.subscription = r.system.EventStream.Subscribe(r.onEvent)
	r.readers.Go(func() { r.accept(context.Background()) })
	return nil
}

func (r *Remote) listen() (err error) {
	if r.space, err = r.worker.Space(frame.Space); err != nil {
		return err
	}
	if r.listener, err = r.worker.Listen(r.config.Address(), weft.Admit(r.admit)); err != nil {
		return err
	}
	r.system.ProcessRegistry.Address = cmp.Or(r.config.AdvertisedHost, r.listener.Addr().String())
	r.system.ProcessRegistry.RegisterAddressResolver(r.resolve)
	// It has no guardian, which would be told of its end after Shutdown, and so race with the next Start.
	if r.activator, err = r.system.Root.SpawnNamed(actor.PropsFromFunc(r.activate), activatorName); err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.phase = running
	return nil
}
