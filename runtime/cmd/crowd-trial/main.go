// Command crowd-trial plays users and attackers on the lab's loopback ports, for the siege, the soak and the benchmarks.
// It reads an order as JSON, and writes one result for each group. No package holds it.
package main

import (
	"bufio"
	"encoding/json"
	"io"
	"log"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"strconv"
	"sync"
	"sync/atomic"
	"time"
)

const patience = 20 * time.Second

// group is a number of clients that send the same request.
type group struct {
	Port    uint16 `json:"port"`
	Request string `json:"request"`
	// Sources are taken in turn, one for each connection.
	Sources []net.IP `json:"sources"`
	Clients int      `json:"clients"`
	// Rate is for all clients together, in requests a second. With 0 they never pause.
	Rate float64 `json:"rate"`

	connections atomic.Int64
	mu          sync.Mutex
	result      result
}

type result struct {
	// Outcomes counts the answers by status, and requests that got none under "failed".
	Outcomes     map[string]int `json:"outcomes"`
	Milliseconds []float64      `json:"milliseconds"`
	LastError    string         `json:"last_error"`
}

type client struct {
	*group
	conn   net.Conn
	reader *bufio.Reader
}

func (c *client) hangUp() {
	if c.conn != nil {
		c.conn.Close()
	}
	c.conn = nil
}

func (c *client) ask() (status int, err error) {
	reused := c.conn != nil
	if !reused {
		source := c.Sources[int(c.connections.Add(1))%len(c.Sources)]
		dialer := net.Dialer{Timeout: patience, LocalAddr: &net.TCPAddr{IP: source}}
		if c.conn, err = dialer.Dial("tcp4", "127.0.0.1:"+strconv.Itoa(int(c.Port))); err != nil {
			return 0, err
		}
		c.reader.Reset(c.conn)
	}
	c.conn.SetDeadline(time.Now().Add(patience))
	io.WriteString(c.conn, c.Request)
	// A server may close a kept connection between two requests. Browsers then ask again.
	if _, err := c.reader.Peek(1); err != nil && reused && !os.IsTimeout(err) {
		c.hangUp()
		return c.ask()
	}
	answer, err := http.ReadResponse(c.reader, nil)
	if err == nil {
		status = answer.StatusCode
		_, err = io.Copy(io.Discard, answer.Body)
	}
	// Whoever closes first keeps the port for a minute, and the lab's forwarder has too few for a flood.
	if err == nil && answer.Close {
		io.Copy(io.Discard, c.reader)
	}
	if err != nil || answer.Close {
		c.hangUp()
	}
	return status, err
}

func (c *client) play(end time.Time) {
	defer c.hangUp()
	var period time.Duration
	if c.Rate > 0 {
		period = time.Duration(float64(c.Clients) / c.Rate * float64(time.Second))
	}
	for due := time.Now().Add(rand.N(period + 1)); due.Before(end) && time.Now().Before(end); due = due.Add(period) {
		time.Sleep(time.Until(due))
		start := time.Now()
		status, err := c.ask()
		c.note(status, err, time.Since(start))
	}
}

func (g *group) note(status int, err error, took time.Duration) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if err != nil {
		g.result.Outcomes["failed"]++
		g.result.LastError = err.Error()
		return
	}
	g.result.Outcomes[strconv.Itoa(status)]++
	g.result.Milliseconds = append(g.result.Milliseconds, took.Seconds()*1000)
}

func main() {
	var order struct {
		Seconds float64  `json:"seconds"`
		Groups  []*group `json:"groups"`
	}
	if err := json.NewDecoder(os.Stdin).Decode(&order); err != nil {
		log.Fatal(err)
	}
	end := time.Now().Add(time.Duration(order.Seconds * float64(time.Second)))
	var playing sync.WaitGroup
	var results []*result
	for _, g := range order.Groups {
		g.result = result{Outcomes: map[string]int{}, Milliseconds: []float64{}}
		results = append(results, &g.result)
		for range g.Clients {
			playing.Go(func() { (&client{group: g, reader: bufio.NewReaderSize(nil, 32<<10)}).play(end) })
		}
	}
	playing.Wait()
	if err := json.NewEncoder(os.Stdout).Encode(results); err != nil {
		log.Fatal(err)
	}
}
