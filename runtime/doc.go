// Package runtime runs a worker: the actor system that decides, and the progress engine that
// moves data. It is part of weft's engine and no API.
package runtime
