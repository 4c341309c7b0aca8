package remote

import "github.com/asynkron/protoactor-go/actor"

// watch is by ids alone, since the watchee's node may spell its address in another way.
type watch struct{ watcher, watchee string }

// trackWatch remembers who must be told if the connection ends. It runs under the lock.
func (o *outbound) trackWatch(l letter) {
	switch message := l.message.(type) {
	case *actor.Watch:
		o.watches[watch{message.GetWatcher().GetId(), l.target.Id}] = l.target
	case *actor.Unwatch:
		delete(o.watches, watch{message.GetWatcher().GetId(), l.target.Id})
	}
}

// onTerminated takes a peer's notice. Whoever removes a watch tells its watcher, so that happens once.
func (r *Remote) onTerminated(system string, w watch) {
	r.mu.Lock()
	outbounds := r.connected[system]
	r.mu.Unlock()
	for _, o := range outbounds {
		o.mu.Lock()
		watchee := o.watches[w]
		delete(o.watches, w)
		o.mu.Unlock()
		if watchee != nil {
			r.notify(w.watcher, watchee, actor.TerminatedReason_Stopped)
		}
	}
}

func (o *outbound) notifyWatchers() {
	o.mu.Lock()
	watches := o.watches
	o.watches = nil
	o.mu.Unlock()
	for w, watchee := range watches {
		o.remote.notify(w.watcher, watchee, actor.TerminatedReason_AddressTerminated)
	}
}

func (r *Remote) notify(watcher string, watchee *actor.PID, why actor.TerminatedReason) {
	if process, alive := r.system.ProcessRegistry.GetLocal(watcher); alive {
		process.SendSystemMessage(r.system.NewLocalPID(watcher), &actor.Terminated{Who: watchee, Why: why})
	}
}
