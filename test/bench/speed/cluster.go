package main

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/allotproject/allot/pkg/site/datadir"
	"github.com/allotproject/allot/pkg/wire/access"
)

// running is an "allot up", or one service.
type running struct {
	process *exec.Cmd
	// admin is the administrator's URL, and services that of the services.
	admin, services string
	// took is from its start until every service was ready.
	took time.Duration
}

func (b *bench) up(shape string) (*running, error) {
	dir := datadir.Dir(b.dir)
	r, err := b.launch(func(port int) []string {
		return []string{"up", "--data", b.dir, "--nats-port=0", fmt.Sprint("--http-port=", port), "--simulate-gpus", shape}
	}, func(r *running) bool {
		admin, _ := dir.ReadProfile()
		r.admin = admin.URL
		return r.admin != ""
	})
	if err != nil {
		return nil, err
	}
	env, err := os.ReadFile(dir.EnvFile(access.AllServices))
	r.services = strings.TrimPrefix(strings.TrimSpace(string(env)), "ALLOT_URL=")
	return r, err
}

// serve starts another copy of one of that cluster's services, with an empty folder.
func (b *bench) serve(name string) (*running, error) {
	return b.launch(func(port int) []string {
		return []string{
			"serve", name, "--credential", datadir.Dir(b.dir).EnvFile(access.AllServices),
			"--data", filepath.Join(b.dir, "alone"), fmt.Sprint("--http=127.0.0.1:", port),
		}
	}, func(*running) bool { return true })
}

// launch runs allot with a free port for HTTP, and waits until it is ready there and has begun.
func (b *bench) launch(args func(port int) []string, begun func(*running) bool) (*running, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	address := listener.Addr().(*net.TCPAddr)
	listener.Close()
	r := &running{process: exec.Command(b.allot, args(address.Port)...)}
	var said strings.Builder
	r.process.Stderr = &said
	began := time.Now()
	if err := r.process.Start(); err != nil {
		return nil, err
	}
	for tick := time.Tick(20 * time.Millisecond); !begun(r) || !ready(address); <-tick {
		if time.Since(began) > 5*time.Minute {
			r.stop()
			return nil, errors.New("it did not start:\n" + said.String())
		}
	}
	r.took = time.Since(began)
	return r, nil
}

func ready(address net.Addr) bool {
	response, err := http.Get("http://" + address.String() + "/readyz")
	if err != nil {
		return false
	}
	response.Body.Close()
	return response.StatusCode == http.StatusOK
}

func (r *running) stop() {
	_ = r.process.Process.Signal(syscall.SIGTERM)
	_ = r.process.Process.Signal(syscall.SIGINT) // the second spares it the jobs' grace
	_ = r.process.Wait()
}

func connect(url string) (jetstream.JetStream, error) {
	conn, err := nats.Connect(url)
	if err != nil {
		return nil, err
	}
	return jetstream.New(conn)
}
