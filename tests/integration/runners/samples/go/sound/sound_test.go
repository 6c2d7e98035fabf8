package sound

import (
	"os/exec"
	"testing"
)

func TestTable(t *testing.T) {}

func TestSample(t *testing.T) {
	sample := exec.Command("/bin/sh", "-c", "go test ../broken ../panics")
	sample.Env = []string{"HOME=/tmp", "PATH=/skep/observers/shims/go:/usr/bin"}
	output, _ := sample.CombinedOutput()
	print(string(output))
}
