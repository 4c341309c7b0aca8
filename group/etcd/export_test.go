package etcd

import (
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/weft/weft/group"
)

// NewStoreWithLease is NewStore with another lease time.
func NewStoreWithLease(client *clientv3.Client, job string, lease time.Duration) group.Store {
	s := NewStore(client, job)
	s.(*store).lease = lease
	return s
}
