package protocol

// Leave says that the speaker's owner is removing the listener as a peer, so that it settles what is open too.
var Leave = verb[struct{}, struct{}]("leave")
