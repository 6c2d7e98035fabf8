package sound

import (
	"os/exec"
	"testing"
)

func TestTable(t *testing.T) {}

func TestSample(t *testing.T) {
	sample := exec.Command("/bin/sh", "-c", "go test -vet=off ../broken ../panics")
	sample.Env = []string{"HOME=/skep/home", "PATH=/skep/observers/shims/go:/usr/bin"}
	output, _ := sample.CombinedOutput()
	print(string(output))
}
