package listening

import (
	"net"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAServerIsSeenWhileItListens(t *testing.T) {
	server, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer server.Close()
	port := server.Addr().(*net.TCPAddr).Port
	ports, err := Ports(t.Context())
	require.NoError(t, err)
	require.True(t, ports[port])
	first, last := Ephemeral()
	require.True(t, first <= port && port <= last)
}

func TestOnlyListenersCountInEitherTable(t *testing.T) {
	require.Equal(t, map[int]bool{8080: true, 3000: true}, fromProc(`  sl  local_address rem_address   st tx_queue
   0: 0100007F:1F90 00000000:0000 0A 00000000:00000000
   1: 0100007F:1F91 0100007F:1F90 01 00000000:00000000
   0: 00000000000000000000000001000000:0BB8 00000000000000000000000000000000:0000 0A 00000000:00000000`))
	require.Equal(t, map[int]bool{8080: true, 3000: true}, fromNetstat(`Active Internet connections (including servers)
Proto Recv-Q Send-Q  Local Address          Foreign Address        (state)
tcp4       0      0  127.0.0.1.8081         127.0.0.1.8080         ESTABLISHED
tcp46      0      0  *.8080                 *.*                    LISTEN
tcp6       0      0  ::1.3000               *.*                    LISTEN`))
}
