// Package guard holds what decides who may connect: secrets, TLS and the program's own check.
// Files are read anew for each handshake, so that they can be changed under a running worker.
package guard

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"os"
	"strings"

	"github.com/weft/weft/wire"
)

// ErrUnusable means that this side's own files are at fault, and not its peer.
var ErrUnusable = errors.New("this side's credentials are unusable")

// Guard is one side's means of trust. The zero value trusts everyone.
type Guard struct {
	Secret, SecretFile string

	TLS   *tls.Config // beats Files
	Files TLSFiles

	Admit func(context.Context, Identity) error // a listener's; may be nil
}

// TLSFiles name PEM files.
type TLSFiles struct {
	Cert, Key  string
	CA         string // that signs listeners; the system's if empty
	ClientCA   string // that signs diallers; none need be signed if empty
	ServerName string // in a listener's certificate; the dialled host if empty
}

// Identity is what a side knows of its peer.
type Identity struct {
	RemoteAddr   net.Addr
	ClientID     string
	Data         []byte
	Certificates []*x509.Certificate
}

// UsesTLS reports whether connections are encrypted.
func (g *Guard) UsesTLS() bool { return g.TLS != nil || g.Files != TLSFiles{} }

// Protects reports whether the guard is enough to listen beyond loopback.
func (g *Guard) Protects() bool { return g.UsesTLS() || g.Secret != "" || g.SecretFile != "" }

// Secrets returns all that are valid now.
func (g *Guard) Secrets() (secrets [][]byte, err error) {
	if g.Secret != "" {
		return [][]byte{[]byte(g.Secret)}, nil
	}
	if g.SecretFile == "" {
		return nil, nil
	}
	text, err := os.ReadFile(g.SecretFile)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrUnusable, err)
	}
	for line := range strings.Lines(strings.TrimPrefix(string(text), "\ufeff")) {
		if line = strings.TrimSpace(line); line != "" {
			secrets = append(secrets, []byte(line))
		}
	}
	if len(secrets) == 0 || len(secrets) > wire.MaxSecrets {
		return nil, fmt.Errorf("%w: %s must hold 1 to %d secrets, one to a line, and holds %d", ErrUnusable, g.SecretFile, wire.MaxSecrets, len(secrets))
	}
	return secrets, nil
}

// Check reads the files once, so that a mistake shows at the start.
func (g *Guard) Check(listens bool) error {
	if _, err := g.Secrets(); err != nil || !g.UsesTLS() {
		return err
	}
	config, err := g.config()
	if err == nil && listens && len(config.Certificates) == 0 && config.GetCertificate == nil && config.GetConfigForClient == nil {
		return errors.New("listening with TLS needs a certificate and its key")
	}
	return err
}

// Secure runs the TLS handshake on conn, if the guard uses TLS. A dialler gives the address that
// it dialled, and a listener none.
func (g *Guard) Secure(ctx context.Context, conn net.Conn, dialled string) (net.Conn, error) {
	if !g.UsesTLS() {
		return conn, nil
	}
	config, err := g.config()
	if err != nil {
		return conn, err
	}
	under := &route{conn, conn}
	secured := tls.Server(under, config)
	if dialled != "" {
		if config.ServerName == "" {
			config.ServerName, _, _ = net.SplitHostPort(dialled) // it has been dialled, so it splits
		}
		secured = tls.Client(under, config)
	}
	if err := secured.HandshakeContext(ctx); err != nil {
		return conn, err
	}
	return Conn{secured, under}, nil
}

// Certificates returns the chain that the peer of conn has shown, if any.
func Certificates(conn net.Conn) []*x509.Certificate {
	if secured, ok := conn.(Conn); ok {
		return secured.ConnectionState().PeerCertificates
	}
	return nil
}

func (g *Guard) config() (config *tls.Config, err error) {
	if g.TLS != nil {
		config = g.TLS.Clone()
	} else if config, err = g.Files.load(); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrUnusable, err)
	}
	config.SessionTicketsDisabled = true // each handshake has a config of its own, so none could be resumed
	config.DynamicRecordSizingDisabled = true
	config.Renegotiation = tls.RenegotiateNever // it would run the program's callbacks under the baton
	return config, nil
}

func (f TLSFiles) load() (config *tls.Config, err error) {
	config = &tls.Config{MinVersion: tls.VersionTLS13, ServerName: f.ServerName}
	if f.Cert != "" || f.Key != "" {
		pair, err := tls.LoadX509KeyPair(f.Cert, f.Key)
		if err != nil {
			return nil, fmt.Errorf("certificate %q with key %q: %w", f.Cert, f.Key, err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	if config.RootCAs, err = loadPool(f.CA); err != nil {
		return nil, err
	}
	if config.ClientCAs, err = loadPool(f.ClientCA); config.ClientCAs != nil {
		config.ClientAuth = tls.RequireAndVerifyClientCert
	}
	return config, err
}

func loadPool(path string) (*x509.CertPool, error) {
	if path == "" {
		return nil, nil
	}
	pem, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	pool := x509.NewCertPool()
	if !pool.AppendCertsFromPEM(pem) {
		return nil, fmt.Errorf("%s holds no PEM certificate", path)
	}
	return pool, nil
}
