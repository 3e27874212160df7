package config

// catalogue gives the seats what their config leaves out and the catalogue of models knows.
func (l *loader) catalogue(*configFile) {}

type seatFacts struct{}
