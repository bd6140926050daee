# No exceptions: every workflow must pass as it is.
decls: {}
