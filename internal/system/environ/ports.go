package environ

import (
	"strconv"
	"strings"
)

const (
	// Port is the first of a checkout's own ports.
	Port = "USHER_PORT"
	// portVariables names the project's variables that hold those ports, so that they are not passed on either.
	portVariables = "USHER_PORT_VARIABLES"
)

// WithPorts returns a copy in which Port is first, and the names have a port each, counting up from that.
func (e Env) WithPorts(first int, names []string) Env {
	e = e.withoutPorts().With(Port, strconv.Itoa(first))
	for i, name := range names {
		e = e.With(name, strconv.Itoa(first+i))
	}
	if len(names) > 0 {
		e = e.With(portVariables, strings.Join(names, " "))
	}
	return e
}

func (e Env) withoutPorts() Env {
	return e.Without(append(strings.Fields(e.Get(portVariables)), Port, portVariables)...)
}
