package exits

import (
	"syscall"
	"testing"
)

func TestFirst(t *testing.T) {}

func TestExits(t *testing.T) { syscall.Exit(0) }
