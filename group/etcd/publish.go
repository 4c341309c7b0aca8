package etcd

import (
	"context"
	"errors"
	"fmt"
	"time"

	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/weft/weft"
)

const retryPause = 100 * time.Millisecond

var errTaken = errors.New("a running job has this name")

// Publish writes the job's entry, and keeps it there until ctx ends or a later one replaces it.
func (s *store) Publish(ctx context.Context, epoch uint64, host weft.Address) error {
	mine := entry{epoch, host}
	lease, err := s.claim(ctx, mine)
	if err != nil {
		return err
	}
	ctx, withdraw := context.WithCancel(ctx)
	go s.keep(ctx, mine, lease)

	// One lease is enough, however many epochs a host sees.
	s.mu.Lock()
	defer s.mu.Unlock()
	s.withdraw()
	s.withdraw = withdraw
	return nil
}

// claim writes mine under a new lease. An entry in its way may be a dead job's, so it waits for
// that to lapse; one that lasts two leases, or is written meanwhile, has a live host.
func (s *store) claim(ctx context.Context, mine entry) (clientv3.LeaseID, error) {
	// A host's context has no deadline, and the client would wait for ever for a server.
	ctx, cancel := context.WithTimeout(ctx, 3*s.lease)
	defer cancel()
	lapsed := time.Now().Add(2 * s.lease)

	current, revision, err := s.read(ctx)
	for first := revision; err == nil; current, revision, err = s.read(ctx) {
		switch {
		case revision == absent || mine.replaces(current):
			if lease, written, err := s.write(ctx, mine, revision); written || err != nil {
				return lease, err
			}
		case revision != first || time.Now().After(lapsed):
			return clientv3.NoLease, s.failed("take", fmt.Errorf("%w, at epoch %d", errTaken, current.epoch))
		case !pause(ctx, retryPause):
			return clientv3.NoLease, s.failed("take", fmt.Errorf("the entry of epoch %d has not lapsed: %w", current.epoch, ctx.Err()))
		}
	}
	return clientv3.NoLease, err
}

// write writes mine unless the key has changed since revision. A lease left unused lapses by itself.
func (s *store) write(ctx context.Context, mine entry, revision int64) (id clientv3.LeaseID, written bool, err error) {
	lease, err := s.client.Grant(ctx, int64(s.lease/time.Second))
	if err != nil {
		return clientv3.NoLease, false, s.failed("lease", err)
	}
	reply, err := s.client.Txn(ctx).
		If(clientv3.Compare(clientv3.ModRevision(s.key()), "=", revision)).
		Then(clientv3.OpPut(s.key(), mine.String(), clientv3.WithLease(lease.ID))).
		Commit()
	if err != nil {
		return clientv3.NoLease, false, s.failed("write", err)
	}
	return lease.ID, reply.Succeeded, nil
}

// keep renews the lease until ctx ends, then revokes it. If the lease has lapsed, because this
// process was paused or cut off from etcd, it claims the key anew.
func (s *store) keep(ctx context.Context, mine entry, lease clientv3.LeaseID) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.client.Ctx(), cancel)()

	for pause(ctx, s.lease/4) {
		if !errors.Is(s.renew(ctx, lease), rpctypes.ErrLeaseNotFound) {
			continue
		}
		switch fresh, err := s.claim(ctx, mine); {
		case err == nil:
			lease = fresh
		case errors.Is(err, errTaken):
			return
		}
	}
	last, done := context.WithTimeout(s.client.Ctx(), s.lease)
	defer done()
	_, _ = s.client.Revoke(last, lease) // else it lapses
}

// renew gives up in time for another try, perhaps at another server.
func (s *store) renew(ctx context.Context, lease clientv3.LeaseID) error {
	ctx, cancel := context.WithTimeout(ctx, s.lease/4)
	defer cancel()
	_, err := s.client.KeepAliveOnce(ctx, lease)
	return err
}

// pause waits for d, and reports whether ctx is still alive.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
