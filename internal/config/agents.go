package config

// Agents holds the tables for coding agents and reviews.
type Agents struct{}

func (a Agents) validate(place) {}
