package config

// Summaries is the settings of that name.
type Summaries struct{}

func defaultSummaries() Summaries { return Summaries{} }
