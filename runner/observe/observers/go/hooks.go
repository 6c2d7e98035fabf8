// Reports each test in the format of common/formats/test_events.h. launcher/go.c appends what
// follows the package clause to a copy of Go's testing.go, and inserts the calls. So it can use only
// what that file has imported since Go 1.18, and no hook may stay on the stack while a test runs.
package testing

const (
	skepVariable   = "SKEP_GO_JOB"
	skepLongestLog = 32 << 10
)

// skepTest is a member of each T and F.
type skepTest struct {
	observed bool
	file     string
	log      []byte
}

var (
	skepEvents    *os.File // nil if this process is not observed
	skepPath      string
	skepDirectory string
	skepPackage   string
	skepRunning   int32 // 1 while the outermost list of tests runs
)

func init() {
	if os.Getenv(skepVariable) == "" {
		return
	}
	// A test may start this program again, to see it fail.
	os.Unsetenv(skepVariable)
	skepDirectory, _ = os.Getwd()
	skepPath = fmt.Sprintf("/skep/reports/%d-%d", os.Getpid(), time.Now().UnixNano())
	skepEvents = skepOpen(".events")
}

func skepOpen(suffix string) *os.File {
	file, _ := os.OpenFile(skepPath+suffix, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	return file
}

func skepQuote(line []byte, text string) []byte {
	line = append(line, '"')
	for _, character := range text {
		if character < ' ' || character == '"' || character == '\\' {
			line = append(line, fmt.Sprintf(`\u%04x`, character)...)
		} else {
			line = append(line, string(character)...)
		}
	}
	return append(line, '"')
}

func skepWrite(name, status, file, output string) {
	line := skepQuote(append(make([]byte, 0, 256), `{"name":`...), skepPackage+"::"+name)
	line = skepQuote(append(line, `,"status":`...), status)
	line = skepQuote(append(line, `,"file":`...), file)
	line = skepQuote(append(line, `,"output":`...), output)
	line = append(line, "}\n"...)
	skepEvents.Write(line)
	if status == "failed" {
		// With -count, a later pass would replace it in the same file.
		failures := skepOpen("-failed.events")
		failures.Write(line)
		failures.Close()
	}
}

func skepBaseName(path string) string {
	return path[strings.LastIndexByte(path, '/')+1:]
}

// skepFileOf uses only the file's own name, as -trimpath rewrites the rest.
func skepFileOf(function any) string {
	found := runtime.FuncForPC(reflect.ValueOf(function).Pointer())
	if found == nil {
		return ""
	}
	path, _ := found.FileLine(found.Entry())
	return skepDirectory + "/" + skepBaseName(path)
}

// skepIsOutermost is false for what a test runs through RunTests and the like.
func skepIsOutermost() bool {
	// Go's cache notes each variable that is read, so it will not answer for another job.
	os.Getenv(skepVariable)
	return skepEvents != nil && atomic.LoadInt32(&skepRunning) == 0
}

func skepMain(importPath string) {
	if skepPackage != "" {
		return
	}
	skepPackage = importPath
	if importPath == "" {
		skepPackage = skepDirectory + "/command-line-arguments"
	}
}

func skepBegin(c *common, function any) {
	if c.parent == nil {
		c.skep.observed = skepIsOutermost() && atomic.CompareAndSwapInt32(&skepRunning, 0, 1)
	} else if c.parent.skep.observed {
		skepStart(c, c.parent.skep.file, function)
	}
}

func skepBeginFuzz(c *common, function any) {
	if skepIsOutermost() {
		skepStart(c, "", function)
	}
}

func skepStart(c *common, file string, function any) {
	if file == "" {
		file = skepFileOf(function)
	}
	c.skep.observed, c.skep.file = true, file
	skepWrite(c.name, "started", file, "")
}

func skepLog(c *common, text string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.skep.observed {
		return
	}
	if extra := len(c.skep.log) - skepLongestLog; extra > skepLongestLog {
		c.skep.log = c.skep.log[extra:]
	}
	caller := c.frameSkip(3) // this, log, and Errorf or the like
	line := fmt.Sprintf("%s:%d: %s\n", skepBaseName(caller.File), caller.Line,
		strings.TrimSuffix(text, "\n"))
	c.skep.log = append(c.skep.log, line...)
}

// skepEnd is given what the test panicked with, or nil.
func skepEnd(c *common, panicked any) {
	if !c.skep.observed {
		return
	}
	if c.parent == nil {
		atomic.StoreInt32(&skepRunning, 0)
		return
	}
	status, output := "passed", ""
	c.mu.RLock()
	if c.failed || panicked != nil {
		status, output = "failed", string(c.skep.log)
	} else if c.skipped {
		status = "skipped"
	}
	c.mu.RUnlock()
	if panicked != nil {
		output += fmt.Sprintf("panic: %v\n%s", panicked, debug.Stack())
	}
	skepWrite(c.name, status, c.skep.file, output)
}

func skepBeginExample(example *InternalExample) {
	if skepIsOutermost() {
		skepWrite(example.Name, "started", skepFileOf(example.F), "")
	}
}

func skepEndExample(example *InternalExample, printed string, passed *bool) {
	if !skepIsOutermost() {
		return
	}
	status, output := "passed", ""
	if !*passed {
		status, output = "failed", "got:\n"+printed+"want:\n"+example.Output
	}
	skepWrite(example.Name, status, skepFileOf(example.F), output)
}
