package group

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/weft/weft"
	"github.com/weft/weft/internal/launch"
)

// settings is what the options, the worker and the launcher say, in that order.
type settings struct {
	place      launch.Place
	placed     bool // by an option
	rendezvous string
	store      Store
	name, host string
	quorum     int
	inherit    func(context.Context, io.Reader) error

	guarded                  bool // the worker may listen beyond loopback
	joinTimeout, peerTimeout time.Duration
	deadline                 time.Time // for reaching the rendezvous, and for the job to form
	allocationLimit          uint64
}

func settingsOf(w *weft.Worker, opts []Option) (settings, error) {
	place, placeErr := launch.Detect()
	if placeErr != nil {
		place = launch.Place{Replaces: -1}
	}
	s := settings{place: place}
	s.guarded = w.Setting("WEFT_SECRET") != "" || w.Setting("WEFT_SECRET_FILE") != "" ||
		w.Setting("WEFT_TLS") == "true" || w.Setting("WEFT_INSECURE") == "true"
	var errs [4]error
	s.joinTimeout, errs[0] = time.ParseDuration(w.Setting("WEFT_JOIN_TIMEOUT"))
	s.peerTimeout, errs[1] = time.ParseDuration(w.Setting("WEFT_PEER_TIMEOUT"))
	s.allocationLimit, errs[2] = strconv.ParseUint(w.Setting("WEFT_RECV_BYTES_LIMIT"), 10, 64)
	s.quorum, errs[3] = strconv.Atoi(cmp.Or(w.Setting("WEFT_QUORUM"), "0"))
	for _, option := range opts {
		option(&s)
	}
	s.rendezvous = strings.TrimSpace(cmp.Or(s.rendezvous, w.Setting("WEFT_RENDEZVOUS"), place.Rendezvous))
	s.host = cmp.Or(s.host, thisHost(w))
	if !s.late() { // or else it may well have been launched on its own
		s.name = cmp.Or(s.name, place.Job)
	}
	if s.placed {
		placeErr = nil
	}
	if err := errors.Join(placeErr, errors.Join(errs[:]...)); err != nil {
		return s, fmt.Errorf("group: %w", err)
	}
	return s, nil
}

// late reports whether the process comes to a job that is running.
func (s *settings) late() bool { return s.place.Newcomer || s.place.Replaces >= 0 }

// alone reports whether the process has nobody to meet, now or later.
func (s *settings) alone() bool {
	return s.place.Size == 1 && !s.late() && s.rendezvous == "" && s.store == nil
}

func (s *settings) checkPlace() error {
	switch rank, size := s.place.Rank, s.place.Size; {
	case s.quorum < 0:
		return fmt.Errorf("group: a quorum cannot be %d", s.quorum)
	case s.late():
		return nil
	case size < 1 || size > maxRanks:
		return fmt.Errorf("group: a job has 1 to %d ranks, not %d", maxRanks, size)
	case rank < 0 || rank >= size:
		return fmt.Errorf("group: there is no rank %d in a job of %d", rank, size)
	}
	return nil
}

// checkWay names whatever the process lacks to meet the others.
func (s *settings) checkWay() error {
	const (
		noAddress = "no rendezvous: set WEFT_RENDEZVOUS to a host:port of rank 0's"
		noSecret  = "no secret, which a job across hosts needs: set WEFT_SECRET or WEFT_SECRET_FILE alike for all ranks"
	)
	acrossHosts := s.store != nil || !s.placed && s.place.LocalSize > 0 && s.place.LocalSize < s.place.Size
	var lacks []string
	if s.store == nil && s.rendezvous == "" {
		lacks = append(lacks, noAddress)
	} else if s.store == nil {
		host, port, err := net.SplitHostPort(s.rendezvous)
		if number, portErr := strconv.ParseUint(port, 10, 16); err != nil || portErr != nil || number == 0 {
			return fmt.Errorf("group: the rendezvous must be like host:29400, not %q", s.rendezvous)
		}
		acrossHosts = !isLoopback(host)
	}
	if acrossHosts && !s.guarded {
		lacks = append(lacks, noSecret)
	}
	if len(lacks) > 0 {
		return fmt.Errorf("group: this process has %s", strings.Join(lacks, "; and "))
	}
	return nil
}

// listenAddress is on every device unless the rendezvous says loopback: on its own host, a name often means 127.0.1.1.
func (s *settings) listenAddress() string {
	if host, port, _ := net.SplitHostPort(s.rendezvous); !isLoopback(host) {
		return ":" + port
	}
	return s.rendezvous
}

func isLoopback(host string) bool {
	return strings.EqualFold(host, "localhost") || net.ParseIP(host).IsLoopback()
}

// thisHost is the same for processes that can probably share memory. What a system lacks is left out.
func thisHost(w *weft.Worker) string {
	kernel, err := os.ReadFile("/proc/sys/kernel/random/boot_id")
	if err != nil {
		name, _ := os.Hostname()
		return name
	}
	network, _ := os.Readlink("/proc/self/ns/net")
	return strings.TrimSpace(string(kernel)) + " " + cmp.Or(w.Setting("WEFT_SOCKET_DIR"), network)
}
