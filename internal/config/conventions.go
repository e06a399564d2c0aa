package config

// Conventions holds the tables for a team's rules on the tree and on commits.
type Conventions struct{}

func (c Conventions) validate(place) {}
