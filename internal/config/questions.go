package config

// Questions is the settings of that name.
type Questions struct{}

func defaultQuestions() Questions { return Questions{} }
