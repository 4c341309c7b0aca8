// Package etcd lets the processes of a job find each other through etcd, so that the job depends
// on no one host's address:
//
//	client, err := clientv3.New(clientv3.Config{Endpoints: []string{"etcd:2379"}})
//	defer client.Close()
//	g, err := group.Join(ctx, worker, group.WithStore(etcd.NewStore(client, "train-42")))
//
// It is a module of its own, since etcd's client brings gRPC with it. TLS and credentials for etcd
// are the client's. The job counts as spanning hosts, so it needs a secret (WEFT_SECRET or
// WEFT_SECRET_FILE) or TLS of its own. Neither is stored in etcd.
//
// A job has one key, "weft/" and its name, which holds the address of the current rank 0 and the
// epoch in which it became that. It keeps the key under a lease of 5 seconds, and writes it again
// should that lapse. When it leaves the job it revokes the lease, without waiting: if it exits at
// once, the key may stay until the lease lapses. Only joining needs etcd. Collectives and Reform go
// on without it.
//
// A later epoch replaces an earlier one at once. Any other writer waits for the key to lapse, so a
// new job starts at most about 5 seconds after one of the same name was killed. It is refused if
// the key is still there after 10 seconds, or is written meanwhile. A write also fails if etcd has
// not answered in 15 seconds.
//
// The tests have run against a single etcd 3.4 server.
package etcd
