package wire

import "github.com/usher-fleet/usher/schemas"

// OwnGrant describes the grant whose token the request bears, or refuses one that is not in force.
var OwnGrant = schemas.Op[struct{}, schemas.Grant]{Name: "own_grant"}
