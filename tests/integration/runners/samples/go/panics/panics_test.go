package panics

import "testing"

func TestPanics(t *testing.T) { panic("boom") }

func TestNever(t *testing.T) {}
