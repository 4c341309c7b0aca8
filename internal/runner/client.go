package runner

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
)

// ContactOf asks the weft run with that process id how to reach its job.
func ContactOf(ctx context.Context, launcher int) (contact Contact, err error) {
	err = exchange(ctx, launcher, request{Verb: "contact"}, func(r reply) { contact = r.Contact })
	return contact, err
}

// Grow has a weft run start a newcomer, passes its process id to started, and waits until it has joined.
func Grow(ctx context.Context, launcher int, started func(pid int)) error {
	return exchange(ctx, launcher, request{Verb: "grow"}, func(r reply) { started(r.Started) })
}

// Migrate is [Grow] for a rank's replacement.
func Migrate(ctx context.Context, launcher, rank int, started func(pid int)) error {
	return exchange(ctx, launcher, request{"migrate", rank}, func(r reply) { started(r.Started) })
}

func exchange(ctx context.Context, launcher int, r request, accepted func(reply)) error {
	conn, err := dial(launcher)
	if err != nil {
		return err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	if err := json.NewEncoder(conn).Encode(r); err != nil {
		return err
	}
	replies := json.NewDecoder(io.LimitReader(conn, maxMessage))
	first, err := nextReply(replies)
	if err != nil {
		return err
	}
	if accepted(first); first.Started != 0 {
		_, err = nextReply(replies)
	}
	return err
}

func nextReply(replies *json.Decoder) (r reply, err error) {
	if err := replies.Decode(&r); err != nil {
		return r, fmt.Errorf("its job has ended: %w", err)
	} else if r.Error != "" {
		return r, errors.New(r.Error)
	}
	return r, nil
}
