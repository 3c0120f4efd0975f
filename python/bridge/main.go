// Command bridge is the engine of the Python package, built as a shared library.
//
// Python opens a [call], starts an operation with a request in JSON, and asks for
// events until the result comes. Go never calls into Python, so progress, warnings,
// Ctrl-C and a user's own functions all happen on the caller's thread. Arrays cross
// by their addresses. Python holds a model as its file's bytes. Only a model that is opened
// for predictions outlives a call, until Python releases its handle. It scores a few rows without any call.
package main

var operations = map[string]operation{
	"fit":                 taking(fit),
	"predict":             taking(predict),
	"compare":             taking(compare),
	"headings_of_samples": taking(headingsOfSamples),
	"save":                taking(save),
	"open_model":          taking(openModel),
	"glasso":              taking(graphicalLasso),
	"save_precision":      taking(savePrecision),
	"sweep":               taking(runSweep),
	"theory":              taking(theory),
	"simulate":            taking(simulate),
}

func main() {}
