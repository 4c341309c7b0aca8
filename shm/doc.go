// Package shm is the transport between processes on one host: a pair of rings in a sealed
// memfd, and a Unix socket that is their doorbell and the notice of the peer's death.
// It is part of weft's engine and no API.
package shm

const name = "shm"
