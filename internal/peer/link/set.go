package link

import "sync"

// Set holds the links that are up, by their peers' ids. The zero value is empty.
type Set struct{ links sync.Map }

// Get finds a peer's link.
func (s *Set) Get(peerID string) (*Link, bool) {
	l, ok := s.links.Load(peerID)
	if !ok {
		return nil, false
	}
	return l.(*Link), true
}

// Put makes a link its peer's, and closes any that the peer has given up without this side noticing.
func (s *Set) Put(peerID string, l *Link) {
	if old, had := s.links.Swap(peerID, l); had {
		old.(*Link).Close()
	}
}

// Drop takes a link out, and reports whether it was still its peer's.
func (s *Set) Drop(peerID string, l *Link) bool { return s.links.CompareAndDelete(peerID, l) }
