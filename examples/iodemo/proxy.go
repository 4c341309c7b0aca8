package main

import (
	"net"
	"sync"
	"time"
)

// proxy stands between one client and one server, and plays the network's faults.
type proxy struct {
	listener *net.TCPListener

	mu          sync.Mutex // guards all below
	target      string     // "" while the server is down
	silentUntil time.Time
	conns       map[*net.TCPConn]bool
}

func startProxy() (*proxy, error) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return nil, err
	}
	p := &proxy{listener: listener, conns: map[*net.TCPConn]bool{}}
	go func() {
		for {
			client, err := listener.AcceptTCP()
			if err != nil {
				return
			}
			go p.relay(client)
		}
	}()
	return p, nil
}

// point has new connections go to target, and returns the address to dial for that.
func (p *proxy) point(target string) string {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.target = target
	return p.listener.Addr().String()
}

// silence holds back all bytes, and the news of a close, for d from now.
func (p *proxy) silence(d time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.silentUntil = time.Now().Add(d)
}

// reset ends every connection, and drops what was on its way.
func (p *proxy) reset() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for conn := range p.conns {
		_ = conn.SetLinger(0)
		conn.Close()
	}
}

func (p *proxy) close() {
	p.listener.Close()
	p.silence(0)
	p.reset()
}

func (p *proxy) awaitVoice() (target string) {
	for ; ; time.Sleep(tick / 10) {
		p.mu.Lock()
		target, until := p.target, p.silentUntil
		p.mu.Unlock()
		if !time.Now().Before(until) {
			return target
		}
	}
}

func (p *proxy) relay(client *net.TCPConn) {
	defer client.Close()
	target := p.awaitVoice()
	if target == "" {
		return
	}
	conn, err := net.Dial("tcp", target)
	if err != nil {
		return
	}
	defer conn.Close()
	server := conn.(*net.TCPConn)
	var both sync.WaitGroup
	both.Go(func() { p.pump(server, client) })
	p.pump(client, server)
	both.Wait()
}

func (p *proxy) pump(to, from *net.TCPConn) {
	p.mu.Lock()
	p.conns[from] = true
	p.mu.Unlock()
	for buf := make([]byte, 128<<10); ; {
		n, readErr := from.Read(buf)
		p.awaitVoice()
		if _, err := to.Write(buf[:n]); err != nil || readErr != nil {
			break
		}
	}
	_ = to.CloseWrite()
	p.mu.Lock()
	delete(p.conns, from)
	p.mu.Unlock()
}
