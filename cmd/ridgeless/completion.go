package main

import (
	"embed"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/ridgeless/ridgeless/bench"
	"github.com/ridgeless/ridgeless/estimators"
	"github.com/ridgeless/ridgeless/internal/sim/presets"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
	"github.com/ridgeless/ridgeless/internal/util/lists"
)

// Each script hands the words typed so far to the hidden command __complete.
// The scripts of package cli cannot complete a flag's value, nor a flag after an argument.
//
//go:embed completions
var completionScripts embed.FS

var shells = []string{"bash", "zsh", "fish", "powershell"}

const completeCommand, completeBareCommand = "__complete", "__completeNoDesc"

func newCompletionCommand() *cli.Command {
	return &cli.Command{
		Name:      "completion",
		ArgsUsage: "SHELL",
		Usage:     "Print the script that makes a shell complete commands, flags and names",
		Description: `Print the script that makes a shell complete commands, flags and names. SHELL is
bash, zsh, fish or powershell. Put its line below into the shell's start-up file,
in zsh after compinit.`,
		UsageText: `source <(ridgeless completion bash)
source <(ridgeless completion zsh)
ridgeless completion fish | source
ridgeless completion powershell | Out-String | Invoke-Expression`,
		Flags:  []cli.Flag{&cli.BoolFlag{Name: "no-descriptions", Usage: "offer the names alone"}},
		Before: arguments(0, 1, "one SHELL"),
		Action: printCompletionScript,
	}
}

func printCompletionScript(c *cli.Context) error {
	if !c.Args().Present() {
		_, err := io.WriteString(c.App.Writer, commandHelp(c.App, c.Command))
		return err
	}
	shell := c.Args().First()
	if !slices.Contains(shells, shell) {
		return badinput.Errorf("unknown shell %q: choose one of %s", shell, strings.Join(shells, ", "))
	}
	content, err := completionScripts.ReadFile("completions/ridgeless." + shell)
	if err != nil {
		return err
	}
	script := string(content)
	if c.Bool("no-descriptions") {
		script = strings.ReplaceAll(script, completeCommand, completeBareCommand)
	}
	_, err = io.WriteString(c.App.Writer, script)
	return err
}

func newCompleteCommand(name string) *cli.Command {
	return &cli.Command{
		Name:            name,
		Hidden:          true,
		SkipFlagParsing: true,
		Action:          printCompletions,
	}
}

// A fallback is what the shell offers where no choice fits. It is the last line of the answer.
type fallback string

const (
	files   fallback = ":0"
	nothing fallback = ":4"
	folders fallback = ":16"
)

// An offer is what may come next. A choice may end in a tab and its description.
type offer struct {
	choices   []string
	otherwise fallback
}

// printCompletions prints the choices that begin with the last argument.
func printCompletions(c *cli.Context) error {
	words := c.Args().Slice()
	if len(words) == 0 {
		words = []string{""}
	}
	before, begun := words[:len(words)-1], words[len(words)-1]
	if flag, value, joined := strings.Cut(begun, "="); joined && strings.HasPrefix(flag, "--") {
		before, begun = append(before, flag), value
	}
	next := offerAfter(c.App, before, begun)
	bare := c.Command.Name == completeBareCommand
	var answer strings.Builder
	for _, choice := range next.choices {
		if bare {
			choice, _, _ = strings.Cut(choice, "\t")
		}
		if strings.HasPrefix(choice, begun) {
			fmt.Fprintln(&answer, choice)
		}
	}
	_, err := fmt.Fprintf(c.App.Writer, "%s%s\n", &answer, next.otherwise)
	return err
}

func offerAfter(app *cli.App, before []string, begun string) offer {
	line, err := readCommandLine(app, before)
	switch {
	case err != nil:
		return offer{nil, files}
	case line.awaited != "":
		return offerValues(line.command, line.awaited)
	case strings.HasPrefix(begun, "-") && !line.flagsEnded:
		return offer{lists.Map(line.knownFlags(), flagChoice), nothing}
	case line.command == nil || line.command.Name == "help":
		return offer{lists.Map(app.VisibleCommands(), commandChoice), nothing}
	}
	return offerArguments(line.command)
}

func commandChoice(command *cli.Command) string { return command.Name + "\t" + command.Usage }

func flagChoice(flag cli.Flag) string { return "--" + nameOf(flag) + "\t" + usageOf(flag) }

func offerValues(command *cli.Command, flag string) offer {
	switch {
	case flag == "backend":
		return offer{[]string{"auto", "cpu", "cuda"}, nothing}
	case flag == "estimator":
		return offer{lists.Map(estimators.Kinds, func(kind estimators.Kind) string { return kind.Name }), nothing}
	case flag == "ops":
		return offer{bench.Ops, nothing}
	case flag == "out" && strings.Contains(command.ArgsUsage, "SPEC"):
		return offer{nil, folders}
	}
	return offer{nil, files}
}

func offerArguments(command *cli.Command) offer {
	switch {
	case strings.Contains(command.ArgsUsage, "SPEC"):
		return offer{presets.Names(), files}
	case command.Name == "presets":
		return offer{presets.Names(), nothing}
	case command.Name == "completion":
		return offer{shells, nothing}
	case command.Name == "report":
		return offer{nil, folders}
	}
	return offer{nil, files}
}
