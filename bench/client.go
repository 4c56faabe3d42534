package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"
)

const password = "a benchmark's password"

// client is a signed-in admin, at a browser and with an API token.
type client struct {
	http.Client
	name, base, token string
}

// admin creates an account on a server, by the link that the command line prints.
func (b *bench) admin(s *server) *client {
	c := s.join(string(b.rubric("admin", "invite", "--role", "admin").output))
	c.token = strings.TrimSpace(string(b.rubric("admin", "token", c.name).output))
	return c
}

// join spends the invitation that a text holds.
func (s *server) join(text string) *client {
	c := &client{Client: http.Client{Jar: must(cookiejar.New(nil))}, name: fmt.Sprint("user", time.Now().UnixNano()), base: s.base}
	c.post(regexp.MustCompile(`/join/\w+`).FindString(text), url.Values{"name": {c.name}, "password": {password}})
	return c
}

func (c *client) get(path string) string { return c.send(http.MethodGet, path, "", "") }

func (c *client) post(path string, form url.Values) string {
	return c.send(http.MethodPost, path, "application/x-www-form-urlencoded", form.Encode())
}

// send follows redirects, and returns the last page. A conflict is an answer like any other.
func (c *client) send(method, path, contentType, body string) string {
	request := must(http.NewRequest(method, c.base+path, strings.NewReader(body)))
	request.Header.Set("Content-Type", contentType)
	if strings.HasPrefix(path, "/api/") {
		request.Header.Set("Authorization", "Bearer "+c.token)
	}
	reply, err := c.Do(request)
	check(err)
	defer reply.Body.Close()
	page := string(must(io.ReadAll(reply.Body)))
	if reply.StatusCode >= http.StatusBadRequest && reply.StatusCode != http.StatusConflict {
		panic(fmt.Sprintf("%s %s gave %s: %.2000s", method, path, reply.Status, page))
	}
	return page
}

// latencies is the times that something took.
type latencies []time.Duration

func (l *latencies) time(do func()) {
	start := time.Now()
	do()
	*l = append(*l, time.Since(start))
}

// p95 is the 95th percentile by nearest rank, in milliseconds.
func (l latencies) p95() float64 {
	return float64(slices.Sorted(slices.Values(l))[(len(l)*95+99)/100-1].Microseconds()) / 1000
}
