package web

import (
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"os"
	"strconv"
	"strings"
)

// fromAnotherUser reports whether Linux knows a request to come from a user who is neither this one nor root.
// A link is on its browser's command line, where every user can read it before the browser has spent it.
func fromAnotherUser(r *http.Request) bool {
	uid, found := peerUser(r)
	return found && uid != 0 && uid != os.Getuid()
}

func peerUser(r *http.Request) (uid int, found bool) {
	client, _ := netip.ParseAddrPort(r.RemoteAddr) // the server wrote it
	server, _ := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
	from, to := inKernel(client), inKernel(server.AddrPort())
	for _, file := range []string{"/proc/net/tcp", "/proc/net/tcp6"} {
		table, _ := os.ReadFile(file) // other systems have none
		for line := range strings.Lines(string(table)) {
			const local, remote, user = 1, 2, 7 // see proc_net(5)
			if fields := strings.Fields(line); len(fields) > user && strings.HasSuffix(fields[local], from) && strings.HasSuffix(fields[remote], to) {
				uid, err := strconv.Atoi(fields[user])
				return uid, err == nil
			}
		}
	}
	return 0, false
}

// inKernel is how those tables end an IPv4 address, mapped to IPv6 or not, on a little-endian machine.
func inKernel(address netip.AddrPort) string {
	ip := address.Addr().As4()
	return fmt.Sprintf("%02X%02X%02X%02X:%04X", ip[3], ip[2], ip[1], ip[0], address.Port())
}
