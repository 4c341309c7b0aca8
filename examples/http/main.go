// Command http runs net/http's own server and client over weft.
package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/weft/weft"
)

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

// The two halves would usually be two processes.
func run() error {
	serverWorker, err := weft.NewWorker()
	if err != nil {
		return err
	}
	defer serverWorker.Close()
	listener, err := serverWorker.ListenConn("127.0.0.1:0")
	if err != nil {
		return err
	}
	server := &http.Server{Handler: http.HandlerFunc(count), ReadHeaderTimeout: time.Minute}
	go server.Serve(listener) //nolint:errcheck // the requests would fail

	clientWorker, err := weft.NewWorker()
	if err != nil {
		return err
	}
	defer clientWorker.Close()
	client := &http.Client{Transport: &http.Transport{
		DialContext: func(ctx context.Context, _, addr string) (net.Conn, error) { return clientWorker.DialConn(ctx, addr) },
	}}
	for _, size := range []int{5, 5 << 20} {
		if err := post(client, "http://"+listener.Addr().String(), size); err != nil {
			return err
		}
	}
	return server.Shutdown(context.Background())
}

func count(w http.ResponseWriter, r *http.Request) {
	size, err := io.Copy(io.Discard, r.Body)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	_, _ = fmt.Fprintln(w, "got", size, "bytes")
}

func post(client *http.Client, url string, size int) error {
	response, err := client.Post(url, "text/plain", strings.NewReader(strings.Repeat("x", size)))
	if err != nil {
		return err
	}
	defer response.Body.Close()
	_, err = io.Copy(os.Stdout, response.Body)
	return err
}
