package job

import "sync"

// CollectLessOften keeps the garbage collector from running every few tiny trials or calls.
// It holds a ballast, which counts as live heap, but is never touched and so takes no memory.
func CollectLessOften() { ballast() }

var ballast = sync.OnceValue(func() []byte { return make([]byte, 16<<20) })
