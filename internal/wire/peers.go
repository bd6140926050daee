package wire

import "github.com/usher-fleet/usher/schemas"

// OpenLink makes its connection a link from a peer. The connection goes on after the reply.
var OpenLink = schemas.Op[struct{}, struct{}]{Name: "open_link"}
