// Package model is a scripted stand-in for Anthropic's Messages API, on loopback.
// It lets the real Claude Code run with no account, and records what reaches the model.
package model

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
)

// Server answers each seat from that seat's script, and with "ok" when the script is spent.
type Server struct {
	http *httptest.Server
	done chan struct{}

	mu       sync.Mutex
	queued   map[string][]Reply
	scripts  map[string]func(Request) Reply
	requests []Request
}

// Start listens on a free loopback port.
func Start() *Server {
	s := &Server{done: make(chan struct{}), queued: map[string][]Reply{}, scripts: map[string]func(Request) Reply{}}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /v1/messages", s.serveMessages)
	mux.HandleFunc("POST /v1/messages/count_tokens", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, `{"input_tokens":100}`)
	})
	s.http = httptest.NewServer(mux)
	return s
}

// URL is the value for ANTHROPIC_BASE_URL.
func (s *Server) URL() string { return s.http.URL }

// Close drops held replies and stops listening.
func (s *Server) Close() {
	close(s.done)
	s.http.CloseClientConnections()
	s.http.Close()
}

// Queue adds replies for a seat's next requests, one each.
// The seat "" stands for subagents and for sessions that Usher did not start.
func (s *Server) Queue(seat string, replies ...Reply) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.queued[seat] = append(s.queued[seat], replies...)
}

// Script answers a seat's requests whenever nothing is queued for it.
func (s *Server) Script(seat string, script func(Request) Reply) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.scripts[seat] = script
}

// Requests returns what a seat has asked of the model so far, oldest first.
func (s *Server) Requests(seat string) []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.requests), func(r Request) bool { return r.Seat != seat })
}

func (s *Server) serveMessages(w http.ResponseWriter, r *http.Request) {
	var body requestBody
	if err := json.NewDecoder(r.Body).Decode(&body); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	if len(body.Tools) == 0 { // only the request for a session's title has none
		Say(`{"title":"scripted"}`).write(w)
		return
	}
	request := body.request()
	if r.Header.Get("X-Claude-Code-Agent-Id") != "" {
		request.Seat, request.Subagent = "", true
	}
	reply := s.scriptFor(request)(request)
	if reply.After != nil {
		select {
		case <-reply.After:
		case <-r.Context().Done():
			return
		case <-s.done:
			return
		}
	}
	reply.write(w)
}

func (s *Server) scriptFor(r Request) func(Request) Reply {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests = append(s.requests, r)
	reply := Say("ok")
	if queue := s.queued[r.Seat]; len(queue) > 0 {
		reply, s.queued[r.Seat] = queue[0], queue[1:]
	} else if script := s.scripts[r.Seat]; script != nil {
		return script
	}
	return func(Request) Reply { return reply }
}
