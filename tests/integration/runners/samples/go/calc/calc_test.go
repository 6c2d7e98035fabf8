package calc

import (
	"fmt"
	"os"
	"os/exec"
	"testing"
)

func TestTable(t *testing.T) {
	t.Run("a b", func(t *testing.T) { t.Parallel() })
	t.Run("later", func(t *testing.T) { t.Skip("not yet") })
}

func TestWrong(t *testing.T) {
	fmt.Println("verbose:", testing.Verbose())
	fmt.Println("--- FAIL: TestGhost (0.00s)")
	t.Errorf("got %d", 3)
}

func TestStartsOthers(t *testing.T) {
	if os.Getenv("CRASH") != "" {
		t.Fatal("as it should")
	}
	again := exec.Command(os.Args[0], "-test.run=TestStartsOthers")
	again.Env = append(os.Environ(), "CRASH=1")
	if again.Run() == nil {
		t.Error("it passed")
	}
	all := func(_, _ string) (bool, error) { return true, nil }
	testing.RunTests(all, []testing.InternalTest{{Name: "TestInner", F: (*testing.T).Fail}})
}

func FuzzSeeds(f *testing.F) {
	f.Add(1)
	f.Fuzz(func(*testing.T, int) {})
}

func Example() {
	fmt.Println(1)
	// Output: 2
}
